"""A verdict is all of one patient's advice that is not a number. Here it is put together from its statements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from knowledge.base.catalogue import Action, Catalogue, Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.workup import DiagnosticTest, MustNotMiss
from knowledge.clinical import advice_json
from knowledge.clinical.pathway.rulebook import Entry, Rulebook
from knowledge.clinical.pathway.statements import Kind, Statement
from knowledge.clinical.ranking import Candidate
from knowledge.i18n import gettext as _

Subjects = Mapping[Kind, list[str]]
"""By kind, the names that one patient's statements are about. The list is empty for a kind that is not stated."""


@dataclass(frozen=True)
class Caution:
    name: str
    """The name of the guard that it comes from, or a name of its own if it comes from no guard."""
    text: str
    urgent: bool = False
    missing: tuple[Finding, ...] = ()
    """Findings that were not entered and could lift it."""

    @property
    def full_text(self) -> str:
        if not self.missing:
            return self.text
        return f"{self.text} " + _("Not entered: %(findings)s.") % {"findings": _labels(self.missing)}


@dataclass(frozen=True)
class Verdict:
    """All of the advice that is not a number."""

    action: Action | None
    test: DiagnosticTest | None
    cautions: tuple[Caution, ...]
    figure: bool
    """Whether probabilities are given."""
    overriding: bool
    """An urgent guard has set the advice, and no figure stands beside it."""
    stage: str | None = None
    """The name of the stage that gave the advice."""
    deferred: Action | None = None
    """What would have been advised, had a guard not asked for the test first."""
    to_examine: tuple[Finding, ...] = ()
    """If the advised test is the bedside examination, the findings that are to be entered."""
    assumed: Mapping[str, str] = field(default_factory=dict)
    """By finding that is not entered, the option that the advice takes for granted."""
    options: tuple[Guard, ...] = ()
    """The guards whose text is an option to discuss with the patient, such as antibiotics first."""
    withheld: tuple[str, ...] = ()
    """The actions that a guard took off the list."""
    treatment: tuple[Guard, ...] = ()
    """The guards whose text says what the advised treatment consists of."""
    must_not_miss: tuple[MustNotMiss, ...] = ()
    differential: tuple[Candidate, ...] = ()

    @property
    def urgent_text(self) -> str:
        """The alarms and the action, for an error message, which must not hide an emergency."""
        action = [_("Advice: %(action)s.") % {"action": self.action.label}] if self.action else []
        return " ".join([*(caution.text for caution in self.cautions if caution.urgent), *action])

    def to_json(self) -> dict[str, Any]:
        return advice_json.record((*advice_json.VERDICT, *advice_json.OTHER_CAUSES), self)


def verdict_of(
    knowledge: Knowledge, statements: Iterable[Statement], differential: Iterable[Candidate] = ()
) -> Verdict:
    base, catalogue, entries = knowledge.base, knowledge.catalogue, knowledge.derived(Rulebook).entries
    subjects: dict[Kind, list[str]] = defaultdict(list)
    for kind, name in statements:
        subjects[kind].append(name)
    speaking = sorted((entries[name] for name in subjects[Kind.GUARD]), key=lambda entry: (entry.stage, entry.place))
    guards = [entry.guard for entry in speaking]
    cautions = sorted(_cautions(base, speaking, subjects), key=lambda caution: not caution.urgent)
    assumed = {name: option for guard in guards for name, option in guard.assumes.items()}
    dangerous = subjects[Kind.DANGEROUS_CANDIDATE]
    return Verdict(
        action=next(map(catalogue.action, subjects[Kind.ACTION]), None),
        test=next(map(base.test, subjects[Kind.TEST]), None),
        cautions=tuple(cautions),
        figure=not subjects[Kind.NO_FIGURE],
        overriding=bool(subjects[Kind.OVERRIDING]),
        stage=next(iter(subjects[Kind.STAGE]), None),
        deferred=next(map(catalogue.action, subjects[Kind.DEFERRED_ACTION]), None),
        to_examine=_findings(catalogue, subjects[Kind.FINDING_TO_EXAMINE]),
        assumed={name: option for name, option in assumed.items() if name in subjects[Kind.MISSING_FINDING]},
        options=tuple(guard for guard in guards if guard.option),
        withheld=tuple(subjects[Kind.WITHHELD_ACTION]),
        treatment=tuple(guard for guard in guards if guard.treatment),
        must_not_miss=_causes(base, subjects[Kind.MUST_NOT_MISS]),
        differential=tuple(replace(each, dangerous=True) if each.name in dangerous else each for each in differential),
    )


def _causes(base: KnowledgeBase, names: list[str]) -> tuple[MustNotMiss, ...]:
    return tuple(cause for cause in base.must_not_miss if cause.name in names) if names else ()


def _cautions(base: KnowledgeBase, speaking: list[Entry], subjects: Subjects) -> Iterator[Caution]:
    if subjects[Kind.NO_FINDINGS]:
        yield Caution("no_findings", _("No recommendation: no finding that the model uses is entered."))
    if subjects[Kind.NOTHING_LEFT]:
        yield Caution("nothing_left", _("No recommendation: the guards withhold every action."))
    for entry in speaking:
        guard = entry.guard
        if not (guard.option or guard.treatment):
            missing = [base.catalogue.finding(n) for n in entry.asks_for if n in subjects[Kind.MISSING_FINDING]]
            yield Caution(guard.name, guard.text, guard.urgent, tuple(missing))
    if ranges := _findings(base.catalogue, subjects[Kind.FINDING_WITH_RANGE]):
        text = _("A range reaches a limit of the pathway. Enter the exact value of: %(findings)s.")
        yield Caution("range", text % {"findings": _labels(ranges)})
    lacking = [base.test(name) for name in subjects[Kind.LACKING_TEST]]
    if never := [test for test in lacking if test.switched_off]:
        yield Caution("unavailable", _("Not available at this site: %(tests)s.") % {"tests": _labels(never)})
    if not_now := [test for test in lacking if not test.switched_off]:
        yield Caution("unavailable", _("Not available now: %(tests)s.") % {"tests": _labels(not_now)})
    if subjects[Kind.TOO_LIKELY_FOR_HOME]:
        text = _("The risk is too high to go home, although observation is no longer advised.")
        yield Caution("too_likely_for_home", text)


def _findings(catalogue: Catalogue, names: list[str]) -> tuple[Finding, ...]:
    """Return the findings with these names, in the order of the form."""
    return tuple(finding for finding in catalogue.findings if finding.name in names) if names else ()


def _labels(named: Iterable[Finding | DiagnosticTest]) -> str:
    return ", ".join(each.label for each in named)
