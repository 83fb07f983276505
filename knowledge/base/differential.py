"""The other diseases that are ranked beside the advice.

They have a small model of their own, which has no effect on the outcomes' probabilities.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from knowledge.base.catalogue import Catalogue, Finding, Outcome, OutcomeGroup
from knowledge.base.criteria import Criteria, narrowed
from knowledge.base.validation import InvalidKnowledge, require_distinct, require_known
from knowledge.base.workup import Cause
from knowledge.engine import Is, Model, Rule, RuleSet, Variable, atoms_of, fit
from knowledge.i18n import gettext as _

DISEASE = "Disease"
"""The variable whose values are the diseases."""
UNNAMED = Outcome(
    "unnamed", {"en": "None of these", "de": "Keine davon"}, {"en": "none of these diseases", "de": "keiner davon"}
)
"""The last value of `DISEASE`. It takes the share that the diseases leave, so adding one changes no other."""
RARE = 0.001
"""The frequency of a disease that has no rule on it, as a multiple of that of `UNNAMED`."""
MAX_DISEASES = 100


@dataclass(frozen=True)
class Disease(Cause):
    """It is ranked only for patients who meet its criteria."""


@dataclass(frozen=True)
class Clue:
    """A finding that the rules of the differential can speak of, under its own name."""

    name: str
    edges: tuple[float, ...] = ()
    """For a measurement: the edges of its bands, which need not be those of the main model."""
    usual: Mapping[str, float] = field(default_factory=dict)
    """By option or band, its share in a disease that has no rule on it. The others divide the rest equally."""

    def finding_in(self, catalogue: Catalogue) -> Finding:
        finding = catalogue.finding(self.name)
        scale = finding.scale and replace(finding.scale, edges=self.edges)
        return replace(finding, variable=self.name, scale=scale, part_of=None)

    def variable_in(self, catalogue: Catalogue) -> Variable:
        finding = catalogue.finding(self.name)
        states = self.finding_in(catalogue).states if finding.scale else finding.states
        for state in self.usual:
            require_known(state, states, self.name)
        rest, others = 1 - sum(self.usual.values()), len(states) - len(self.usual)
        if not (all(share > 0 for share in self.usual.values()) and others and rest > 1e-9):
            message = _("The usual shares of “%(name)s” must be above 0, and leave the rest to another value.")
            raise InvalidKnowledge(message % {"name": self.name})
        return Variable(self.name, states, tuple(self.usual.get(state) or rest / others for state in states))


@dataclass(frozen=True)
class Differential(Criteria):
    """Its criteria say who gets a list. A disease that a scan has shown is listed for anyone."""

    shown_by: str | None = None
    """The finding whose options name the disease that a scan showed."""
    clues: tuple[Clue, ...] = ()
    diseases: tuple[Disease, ...] = ()
    rules: tuple[Rule, ...] = ()
    """They are sorted as in the files: the induced rules first, and an admin's own last."""

    def __post_init__(self) -> None:
        rules = (rule if rule.origin else replace(rule, origin="admin") for rule in self.rules)
        grouped = sorted(rules, key=lambda rule: (rule.origin != "induced", rule.origin == "admin"))
        object.__setattr__(self, "rules", tuple(grouped))

    def check(self, catalogue: Catalogue, situations: Collection[str]) -> None:
        require_distinct([UNNAMED.name, *(disease.name for disease in self.diseases)])
        require_distinct(clue.name for clue in self.clues)
        if len(self.diseases) > MAX_DISEASES:
            raise InvalidKnowledge(_("There can be at most %(limit)d diseases.") % {"limit": MAX_DISEASES})
        self.check_criteria(catalogue, situations, "differential.toml")
        if self.shown_by:
            require_known(self.shown_by, [each.name for each in catalogue.findings if each.options], "shown_by")
        for disease in self.diseases:
            disease.check_criteria(catalogue, situations, disease.name)
        states = {variable.name: variable.values for variable in self.variables(catalogue)}
        for atom in self._named:
            require_known(atom.variable, states, "differential.toml")
            require_known(atom.value, states[atom.variable], atom.variable)

    @cached_property
    def _named(self) -> tuple[Is, ...]:
        """Each state that a rule names. Every change to a knowledge base checks them again."""
        return tuple(dict.fromkeys(atom for rule in self.rules for atom in _atoms(rule)))

    def variables(self, catalogue: Catalogue) -> tuple[Variable, ...]:
        """Return the variables of its model, the disease first."""
        weights = (*(RARE for _disease in self.diseases), 1.0)
        names = (*(disease.name for disease in self.diseases), UNNAMED.name)
        disease = Variable(DISEASE, names, tuple(weight / sum(weights) for weight in weights))
        return (disease, *(clue.variable_in(catalogue) for clue in self.clues))

    def rule_set(self, catalogue: Catalogue) -> RuleSet:
        return RuleSet(self.variables(catalogue), self.rules)

    def catalogue_in(self, catalogue: Catalogue) -> Catalogue:
        """Return the catalogue as these rules see it: the diseases are its outcomes, and the clues its findings.

        There must be a disease.
        """
        labels = {"en": "any of these diseases", "de": "einer dieser Erkrankungen"}
        named = OutcomeGroup(f"not_{UNNAMED.name}", labels, members=tuple(each.name for each in self.diseases))
        return replace(
            catalogue,
            findings=tuple(clue.finding_in(catalogue) for clue in self.clues),
            outcomes=(*(Outcome(disease.name, disease.labels) for disease in self.diseases), UNNAMED),
            outcome_variable=DISEASE,
            outcome_groups=(named,),
            target=named.name,
            complication=named.members[0],
        )

    def fitted_to(self, catalogue: Catalogue, situations: Collection[str]) -> "Differential":
        """Return it without the parts that name findings, options, situations or diseases which no longer exist."""
        own = narrowed(self, catalogue, situations) or replace(self, diseases=(), **vars(Criteria()))
        kept = replace(
            own,
            shown_by=self.shown_by if any(f.name == self.shown_by and f.options for f in catalogue.findings) else None,
            clues=tuple(filter(None, (_usable(clue, catalogue) for clue in self.clues))),
            diseases=tuple(filter(None, (narrowed(each, catalogue, situations) for each in own.diseases))),
        )
        known = {Is(variable.name, value) for variable in kept.variables(catalogue) for value in variable.values}
        return replace(kept, rules=tuple(rule for rule in self.rules if known.issuperset(_atoms(rule))))


def _atoms(rule: Rule) -> Iterator[Is]:
    yield from atoms_of(rule.event)
    yield from atoms_of(rule.given)


def _usable(clue: Clue, catalogue: Catalogue) -> Clue | None:
    if clue.name not in catalogue:
        return None
    try:
        states = clue.finding_in(catalogue).states
    except InvalidKnowledge:
        return None
    usual = {state: share for state, share in clue.usual.items() if state in states}
    # At least one value must be without a share, so that it can take the rest.
    return replace(clue, usual=dict(list(usual.items())[: len(states) - 1]))


@lru_cache(maxsize=4)
def fit_once(rule_set: RuleSet) -> Model:
    """Most drafts leave the differential as it is, and so share its fit."""
    return fit(rule_set)
