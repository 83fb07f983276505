"""What the guards have to say to one patient, in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from knowledge.base.catalogue import Action, Finding
from knowledge.base.guards import TEST, Guard
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.workup import DiagnosticTest, MustNotMiss
from knowledge.clinical import advice_json
from knowledge.clinical.pathway.rulings import Rulebook, Ruling
from knowledge.clinical.ranking import Candidate
from knowledge.i18n import gettext as _


class Choice(NamedTuple):
    """What the figures have settled for a patient. With the signature it gives the verdict."""

    action: int
    test: int
    deferred: int
    cheaper: int
    """A bit for each action that would have cost no more than the advice."""
    risk: float
    """The probability of the complication, rounded down to a limit that some guard names."""


@dataclass(frozen=True)
class Caution:
    name: str
    """The guard's name, unless it comes from none."""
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
    """With the test that has no findings of its own: those to enter."""
    assumed: Mapping[str, str] = field(default_factory=dict)
    """By finding that is not entered, the option that the advice takes for granted."""
    options: tuple[Guard, ...] = ()
    withheld: tuple[str, ...] = ()
    """The actions that a guard took off the list."""
    treatment: tuple[Guard, ...] = ()
    must_not_miss: tuple[MustNotMiss, ...] = ()
    differential: tuple[Candidate, ...] = ()

    def with_differential(self, candidates: tuple[Candidate, ...]) -> "Verdict":
        """Return it with these ranked. A disease stands in one list only, and keeps its warning there."""
        ranked, dangerous = {each.name for each in candidates}, {each.name for each in self.must_not_miss}
        return replace(
            self,
            differential=tuple(replace(c, dangerous=True) if c.name in dangerous else c for c in candidates),
            must_not_miss=tuple(entry for entry in self.must_not_miss if entry.name not in ranked),
        )

    @property
    def urgent_text(self) -> str:
        """For a message about another fault, which must not hide this."""
        action = [_("Advice: %(action)s.") % {"action": self.action.label}] if self.action else []
        return " ".join([*(caution.text for caution in self.cautions if caution.urgent), *action])

    def to_json(self) -> dict[str, Any]:
        return advice_json.record((*advice_json.VERDICT, *advice_json.OTHER_CAUSES), self)


def verdict_for(knowledge: Knowledge, signature: int, choice: Choice) -> Verdict:
    base, catalogue, rulebook = knowledge.base, knowledge.catalogue, knowledge.derived(Rulebook)
    ruling = rulebook.ruling(signature)
    action, deferred = (catalogue.actions[index] if index >= 0 else None for index in (choice.action, choice.deferred))
    test, overriding = base.tests[choice.test] if choice.test >= 0 else None, any(g.urgent for g in ruling.setters)
    guards = [guard for guard in ruling.guards if _speaks(base, rulebook, ruling, guard, choice, overriding)]
    reasons = []
    if action is None and ruling.figure:
        nothing_entered = Caution("no_findings", _("No recommendation: no finding that the model uses is entered."))
        nothing_left = Caution("nothing_left", _("No recommendation: the guards withhold every action."))
        reasons.append(nothing_left if ruling.has_findings else nothing_entered)
    cautions = [_caution(knowledge, guard, signature) for guard in guards if not (guard.option or guard.treatment)]
    ranges = _ranges(rulebook, knowledge, ruling, signature)
    if ranges and not overriding:
        text = _("A range reaches a limit of the pathway. Enter the exact value of: %(findings)s.")
        cautions.append(Caution("range", text % {"findings": _labels(ranges)}))
    cautions += _lacking(ruling)
    asked = [finding for caution in cautions for finding in caution.missing if _asks(base.guard(caution.name), test)]
    assumed = {name: option for guard in guards for name, option in guard.assumes.items()}
    free = {choice.action, *(index for index in ruling.allowed if index not in ruling.first)}
    if rulebook.observation and choice.action >= 0 and choice.deferred < 0:
        passed_over = {index for index in free & rulebook.home if choice.cheaper >> index & 1} - {choice.action}
        free -= passed_over
        if passed_over:
            text = _("The risk is too high to go home, although observation is no longer advised.")
            cautions.append(Caution("too_likely_for_home", text))
    stage = ruling.setters[0].stage if ruling.setters else base.stages[-1].name
    return Verdict(
        action,
        test,
        tuple(sorted([*reasons, *cautions], key=lambda caution: not caution.urgent)),
        ruling.figure,
        overriding,
        stage=stage if action else None,
        deferred=deferred,
        to_examine=tuple(f for f in catalogue.findings if f in asked or f in ranges)
        if test and not test.reveals
        else (),
        assumed={name: option for name, option in assumed.items() if signature & rulebook.signatures.missing(name)},
        options=tuple(guard for guard in guards if guard.option),
        treatment=tuple(guard for guard in guards if guard.treatment),
        withheld=tuple(
            each.name
            for index, each in enumerate(catalogue.actions)
            if index not in free and not (each.reserved and ruling.allowed)
        ),
        must_not_miss=rulebook.must_not_miss(signature) if ruling.has_findings or cautions else (),
    )


def alarm_for(knowledge: Knowledge, signature: int) -> Verdict | None:
    """Return what holds although another value is unreadable: the alarms, and an action that nothing can withhold."""
    catalogue, ruling = knowledge.catalogue, knowledge.derived(Rulebook).ruling(signature)
    reserved = [guard for guard in ruling.urgent if guard.advises and catalogue.action(guard.advises).reserved]
    # The unreadable value could change any other advice, so its text is given only where there is no such action.
    heard = reserved or ruling.setters
    guards = [g for g in ruling.urgent if not (g.when_advised or g.depends_on_risk) and (g in heard or not g.advises)]
    if not guards:
        return None
    action = catalogue.action(str(reserved[0].advises)) if reserved else None
    cautions = tuple(Caution(guard.name, guard.text, urgent=True) for guard in guards)
    return Verdict(action, None, cautions, figure=False, overriding=True)


def _speaks(
    base: KnowledgeBase, rulebook: Rulebook, ruling: Ruling, guard: Guard, choice: Choice, overriding: bool
) -> bool:
    """A guard's text is said only where it is true of the advice that is given."""
    if guard.depends_on_risk and not (ruling.figure and guard.risk_from <= choice.risk < guard.risk_below):
        return False
    if guard.when_advised:
        named = choice.test >= 0 and TEST + base.tests[choice.test].name in guard.when_advised
        return named or choice.action in rulebook.said_with[guard.name]
    if guard.no_figure or (guard.urgent and (not guard.advises or base.catalogue.action(guard.advises).reserved)):
        return True
    if guard.advises:
        return guard in ruling.setters and choice.deferred < 0
    withheld = rulebook.withheld_by[guard.name]
    if guard.defers and choice.deferred in withheld:
        return True
    if guard.defers and not set(guard.tests).issubset(test.name for test in ruling.lacking):
        return False
    if guard.withholds:
        # A warning against what would have cost more than the advice anyway only buries those that matter.
        is_weighed = ruling.has_findings and not ruling.setters
        return guard in ruling.blockers or (is_weighed and any(choice.cheaper >> action & 1 for action in withheld))
    return ruling.has_findings and not overriding


def _asks(guard: Guard, test: DiagnosticTest | None) -> bool:
    return test is not None and test.name in guard.tests


def _caution(knowledge: Knowledge, guard: Guard, signature: int) -> Caution:
    catalogue, rulebook = knowledge.catalogue, knowledge.derived(Rulebook)
    missing = (name for name in guard.asks_for if signature & rulebook.signatures.missing(name))
    return Caution(guard.name, guard.text, guard.urgent, tuple(map(catalogue.finding, missing)))


def _ranges(rulebook: Rulebook, knowledge: Knowledge, ruling: Ruling, signature: int) -> tuple[Finding, ...]:
    """Return the findings whose range leaves open whether a guard applies."""
    undecided = 0
    for guard in ruling.doubted:
        undecided |= signature >> rulebook.signatures.width & rulebook.matcher.inputs_of(guard)
    findings = knowledge.catalogue.findings if undecided else ()
    return tuple(finding for finding in findings if undecided & rulebook.signatures.owned_by([finding.name]))


def _lacking(ruling: Ruling) -> Iterator[Caution]:
    texts = {True: _("Not available at this site: %(tests)s."), False: _("Not available now: %(tests)s.")}
    for switched_off, text in texts.items():
        if tests := tuple(test for test in ruling.lacking if test.switched_off == switched_off):
            yield Caution("unavailable", text % {"tests": _labels(tests)})


def _labels(named: tuple[Finding, ...] | tuple[DiagnosticTest, ...]) -> str:
    return ", ".join(each.label for each in named)
