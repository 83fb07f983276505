"""What the advice must obey for every patient. Laws have their own situations, which no edit of a guard moves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from knowledge.base.catalogue import Catalogue, Named
from knowledge.base.criteria import Criteria, RiskRange, Situation, narrowed, narrowed_situations
from knowledge.base.validation import require_distinct, require_known, require_label
from knowledge.i18n import Labels, pick

CLAUSES, NO_DEAD_END, RANGES, NEVER_MILDER, PLANS_END = KINDS = (
    "clauses",
    "no_dead_end",
    "ranges",
    "never_milder",
    "plans_end",
)
"""The kinds of law. The first is stated in data, and the others are checked in code:

- `clauses`: the advice obeys each of the law's clauses.
- `no_dead_end`: every patient with findings gets an action, and a work-up names its test.
- `ranges`: a value such as “<10” makes no guard claim more than is known.
- `never_milder`: a worse finding never gives milder advice.
- `plans_end`: following the advice leads to a decision within the law's `hours`.
"""


@dataclass(frozen=True)
class Clause(Criteria, RiskRange):
    """What holds for the patients who meet its criteria. The lists of actions also take dispositions."""

    expects: tuple[str, ...] = ()
    forbids: tuple[str, ...] = ()
    target_below: float = 1.0
    """If this is under 1, the clause holds only for patients whose probability of the target is given and lower."""
    alarm: bool = False
    """If set, the advice must be urgent."""
    never_says: tuple[str, ...] = ()
    """Phrases, in any language and letter case, that no text of the advice may hold."""


@dataclass(frozen=True)
class Law(Named, Criteria):
    """A law holds for the patients who meet its criteria. One without criteria holds for all."""

    texts: Labels
    kind: str = CLAUSES
    clauses: tuple[Clause, ...] = ()
    completions: tuple[Mapping[str, str], ...] = ()
    """Sets of findings with their options. Leaving out the last finding of a set must not change the advice."""
    findings: tuple[str, ...] = ()
    """For `never_milder`: those whose later options or higher bands are worse."""
    hours: float = 24
    """For `plans_end`: the longest observation."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_label(self.texts, self.name)
        require_known(self.kind, KINDS, self.name)

    @property
    def text(self) -> str:
        return pick(self.texts)


@dataclass(frozen=True)
class Laws:
    laws: tuple[Law, ...] = ()
    situations: tuple[Situation, ...] = ()

    def check(self, catalogue: Catalogue) -> None:
        """Raise an error for a name that is not defined, since a misspelt one would switch a law off unnoticed."""
        for parts in (self.laws, self.situations):
            require_distinct(part.name for part in parts)
        names = [situation.name for situation in self.situations]
        for index, situation in enumerate(self.situations):
            situation.check_criteria(catalogue, names[:index], situation.name)
        for law in self.laws:
            law.check_criteria(catalogue, names, law.name)
            for name in (*law.findings, *(name for report in law.completions for name in report)):
                require_known(name, catalogue.finding_names, law.name)
            for name, option in (pair for report in law.completions for pair in report.items()):
                require_known(option, catalogue.finding(name).states, law.name)
            for clause in law.clauses:
                clause.check_range(law.name)
                clause.check_criteria(catalogue, names, law.name)
                for name in clause.expects + clause.forbids:
                    require_known(name, [*catalogue.action_names, *catalogue.action_set_names], law.name)

    def fitted_to(self, catalogue: Catalogue) -> "Laws":
        """Return the laws without what speaks of findings, options or actions that are gone."""
        situations = narrowed_situations(self.situations, catalogue)
        names, actions = [each.name for each in situations], {*catalogue.action_names, *catalogue.action_set_names}

        def fitted_clause(clause: Clause) -> Clause | None:
            expects, forbids = (tuple(filter(actions.__contains__, each)) for each in (clause.expects, clause.forbids))
            return narrowed(replace(clause, expects=expects, forbids=forbids), catalogue, names)

        def usable(report: Mapping[str, str]) -> bool:
            return all(
                name in catalogue and option in catalogue.finding(name).states for name, option in report.items()
            )

        laws = (
            replace(
                law,
                clauses=tuple(filter(None, map(fitted_clause, law.clauses))),
                completions=tuple(filter(usable, law.completions)),
                findings=tuple(name for name in law.findings if name in catalogue),
            )
            for law in filter(None, (narrowed(each, catalogue, names) for each in self.laws))
        )
        return Laws(tuple(laws), situations)
