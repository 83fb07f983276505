"""Which tests cannot be had now: those that the physician says so of, and otherwise those outside their hours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.utils import timezone

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest

# No finding's name holds a hyphen, so an admin cannot add one that collides with these fields.
_FIELD = "available-{}"


@dataclass(frozen=True)
class Availability:
    """The form's question whether one test can be had now."""

    test: DiagnosticTest
    stated: str
    """yes, no, or empty where the test's hours decide."""
    closed: bool
    """Whether the time is outside the test's hours."""

    @property
    def field(self) -> str:
        return _FIELD.format(self.test.name)

    @property
    def lacking(self) -> bool:
        return self.stated == "no" or (self.closed and self.stated != "yes")


def availability_in(base: KnowledgeBase, typed: Mapping[str, str]) -> tuple[Availability, ...]:
    closed = base.closed_at(timezone.localtime())
    offered = (test for test in base.tests if test.reveals and not test.switched_off)
    return tuple(Availability(test, typed.get(_FIELD.format(test.name), ""), test.name in closed) for test in offered)


def as_fields(unavailable: Iterable[str]) -> dict[str, str]:
    """Return the form values that say that these tests cannot be had."""
    return {_FIELD.format(name): "no" for name in unavailable}
