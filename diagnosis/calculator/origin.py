"""What a form that was filled in from a record system carries along, so that its advice heeds the record's faults."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.core import signing
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.clinical.incomplete_record import Doubt
from knowledge.clinical.values import Reading

ORIGIN_FIELD = "filled-from"
CHECKED_FIELD = "filled-checked"


@dataclass(frozen=True)
class Origin:
    warnings: int = 0
    """How many things the record left open."""
    grave: bool = False
    measured: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    """Each measurement as it was filled in, and when it was taken, in seconds since 1970."""
    checked: bool = False
    """The physician has looked up what was in doubt."""

    @classmethod
    def read(cls, typed: Mapping[str, str]) -> "Origin | None":
        if ORIGIN_FIELD not in typed:
            return None
        checked = typed.get(CHECKED_FIELD) == "yes"
        try:
            warnings, grave, measured = signing.loads(typed[ORIGIN_FIELD], salt=__name__)
        except signing.BadSignature:
            return cls(warnings=1, grave=True, checked=checked)
        return cls(warnings, grave, measured, checked)

    @property
    def signed(self) -> str:
        return signing.dumps([self.warnings, self.grave, self.measured], salt=__name__)

    @property
    def doubts(self) -> list[Doubt]:
        text = _("The record leaves something open. Look it up, then answer “Checked in the record”.")
        return [Doubt(text, self.grave)] if self.warnings and not self.checked else []

    def before_the_pain(self, readings: Mapping[str, Reading]) -> dict[str, str]:
        """An error for each value that is still the record's and is older than the pain."""
        pain = readings.get("pain_hours")
        if pain is None or pain.censored > 0:
            return {}
        onset = timezone.now().timestamp() - 3600 * float(pain.value)
        return {
            name: _("This value is from before the pain began. Clear it, or correct the duration of pain.")
            for name, (value, taken_at) in self.measured.items()
            if name in readings and readings[name].canonical == value and taken_at < onset
        }
