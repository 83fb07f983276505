"""What a form that was filled in from a record system carries along, so that its advice heeds the record's faults."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.core import signing
from django.utils.translation import gettext as _

from knowledge.clinical.incomplete_record import Doubt
from knowledge.clinical.values import Reading

ORIGIN_FIELD = "filled-from"
CHECKED_FIELD = "filled-checked"


@dataclass(frozen=True)
class Origin:
    doubtful: bool = False
    grave: bool = False
    measured: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    """Each measurement as it was filled in, and how many hours old it then was."""
    checked: bool = False
    """The physician has looked up what was in doubt."""

    @classmethod
    def read(cls, typed: Mapping[str, str]) -> "Origin | None":
        if ORIGIN_FIELD not in typed:
            return None
        checked = typed.get(CHECKED_FIELD) == "yes"
        try:
            doubtful, grave, measured = signing.loads(typed[ORIGIN_FIELD], salt=__name__)
        except signing.BadSignature:
            return cls(doubtful=True, grave=True, checked=checked)
        return cls(doubtful, grave, measured, checked)

    @property
    def signed(self) -> str:
        return signing.dumps([self.doubtful, self.grave, self.measured], salt=__name__)

    @property
    def doubts(self) -> list[Doubt]:
        text = _("The record leaves something open. Look it up, then answer “Checked in the record”.")
        return [Doubt(text, self.grave)] if self.doubtful and not self.checked else []

    def before_the_pain(self, readings: Mapping[str, Reading]) -> dict[str, str]:
        """An error for each value that is still the record's and is older than the pain."""
        pain = readings.get("pain_hours")
        if pain is None or pain.censored > 0:
            return {}
        return {
            name: _("This value is from before the pain began. Clear it, or correct the duration of pain.")
            for name, (value, hours) in self.measured.items()
            if name in readings and readings[name].canonical == value and hours > float(pain.value)
        }
