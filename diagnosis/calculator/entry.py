"""What was typed into the findings form, and how it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.http import QueryDict
from django.utils.translation import gettext as _

from diagnosis.calculator.availability import Availability, availability_in
from diagnosis.calculator.origin import Origin
from diagnosis.calculator.units import unit_field, with_unit
from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.base.settings import read_prior
from knowledge.clinical.values import InvalidFindings, Reading, read_findings
from knowledge.errors import InputError

VERSION_FIELD = "shown-version"
BASIS_FIELD = "shown-basis"
BLINDED_FIELD = "study-blinded"
SETTING_FIELD = "prior-setting"
"""No finding's name holds a hyphen, so an admin cannot add one that collides with these."""


@dataclass(frozen=True)
class Entry:
    """One submission of the findings form, whether or not it is then saved."""

    typed: dict[str, str]
    readings: dict[str, Reading]
    errors: dict[str, str]
    costs: str
    prior: PriorChoice = None
    """The setting that was chosen. A number comes only from an examination that the API saved with one."""
    version_shown: str = ""
    """The knowledge version whose advice was on the screen. Empty if there was none."""
    origin: Origin | None = None
    availability: tuple[Availability, ...] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    """For a patient in the archive, whose earlier entries add readings: what to say beside each such field."""
    basis: str = ""
    """A token for those added readings. Saving sends it back, to tell whether the advice shown is current."""
    blinded: bool = False
    """A study hides the advice. The form says so too, since a sign-in may expire while it is open."""

    @classmethod
    def read(
        cls,
        knowledge: Knowledge,
        typed: Mapping[str, str],
        costs: str | None = None,
        prior: PriorChoice = None,
        version_shown: str = "",
    ) -> "Entry":
        base = knowledge.base
        names = (f.name for f in base.catalogue.findings if typed.get(f.name, "").strip())
        texts = {name: with_unit(typed[name], typed.get(unit_field(name), "")) for name in names}
        try:
            readings, errors = read_findings(base.catalogue, texts), {}
        except InvalidFindings as invalid:
            readings, errors = invalid.readings, dict(invalid.errors)
        if origin := Origin.read(typed):
            too_old = origin.before_the_pain(readings)
            readings = {name: reading for name, reading in readings.items() if name not in too_old}
            errors |= too_old
        if costs and costs not in base.cost_matrices:
            errors["costs"] = _("The cost matrix that was chosen is no longer published. Choose another.")
        try:
            if isinstance(prior, str):
                prior = read_prior(prior) if prior[:1].isdigit() else prior or None
            base.prior_for(prior)
        except InputError:
            errors[SETTING_FIELD] = _("The setting that was chosen is no longer published. Choose another.")
        return cls(
            typed=texts,
            readings=readings,
            errors=errors,
            costs=costs or base.default_costs,
            prior=prior or base.default_setting,
            version_shown=version_shown,
            origin=origin,
            availability=availability_in(base, typed),
            blinded=BLINDED_FIELD in typed,
        )

    @property
    def unavailable(self) -> tuple[str, ...]:
        return tuple(each.test.name for each in self.availability if each.lacking)

    @classmethod
    def from_post(cls, post: QueryDict, knowledge: Knowledge) -> "Entry":
        return cls.read(
            knowledge,
            {name: post.get(name, "") for name in post},
            post.get("costs"),
            post.get(SETTING_FIELD),
            post.get(VERSION_FIELD, ""),
        )
