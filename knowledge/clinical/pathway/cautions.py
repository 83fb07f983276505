"""What the guards have to say to one patient, in words."""

from dataclasses import dataclass, replace
from typing import Any

from knowledge.base.catalogue import HOME, OPERATE, Action, Catalogue, Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.workup import DiagnosticTest, MustNotMiss
from knowledge.clinical import advice_json
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Caution:
    name: str
    """The guard's name; `no_findings` and `nothing_left` come from no guard."""
    text: str
    urgent: bool = False
    withheld: tuple[Action, ...] = ()
    missing: tuple[Finding, ...] = ()
    """Findings that were not entered and could lift it."""
    moot: bool = False
    """It withholds the opposite of the advice (going home under an operation, or the reverse) and nothing like it."""

    @property
    def full_text(self) -> str:
        """The text, then what is missing and what was withheld."""
        return self._joined([f.label for f in self.missing], [action.label for action in self.withheld])

    def to_json(self) -> str:
        """As `full_text`, with the names that scripts know."""
        return self._joined([f.name for f in self.missing], [action.name for action in self.withheld])

    def _joined(self, missing: list[str], withheld: list[str]) -> str:
        sentences = [self.text]
        if missing:
            sentences.append(_("Not entered: %(findings)s.") % {"findings": ", ".join(missing)})
        if withheld:
            sentences.append(_("Withheld: %(actions)s.") % {"actions": ", ".join(withheld)})
        return " ".join(sentences)


@dataclass(frozen=True)
class Verdict:
    """All of the advice that is not a number."""

    action: Action | None
    test: DiagnosticTest | None
    cautions: tuple[Caution, ...]
    options: tuple[Guard, ...]
    withheld: tuple[str, ...]
    """The actions that a guard took off the list; all of them outside the model's scope."""
    must_not_miss: tuple[MustNotMiss, ...]
    figure: bool
    """Whether probabilities are given."""
    overriding: bool
    """An urgent guard has set the advice, and nothing routine stands beneath it."""

    @property
    def urgent_text(self) -> str:
        """For a message about another fault, which must not hide this."""
        action = [_("Advice: %(action)s.") % {"action": self.action.label}] if self.action else []
        return " ".join([*(caution.text for caution in self.cautions if caution.urgent), *action])

    def to_json(self) -> dict[str, Any]:
        return advice_json.record((*advice_json.VERDICT, *advice_json.OTHER_CAUSES), self)


def verdict_for(knowledge: Knowledge, signature: int, choice: int, test: int) -> Verdict:
    base, catalogue, rulebook = knowledge.base, knowledge.catalogue, knowledge.derived(Rulebook)
    ruling, action = rulebook.ruling(signature), catalogue.actions[choice] if choice >= 0 else None
    overriding = bool(ruling.forced and ruling.forced.urgent)
    guards = [
        guard
        for guard in ruling.guards
        if (not guard.when_advised or action in catalogue.actions_in(guard.when_advised))
        and not (guard.urgent and guard.advises and _outranked(catalogue, guard, action))
    ]
    reasons = []
    if overriding or not ruling.figure or any(guard.out_of_scope for guard in guards):
        hindered = [g for g in guards if action and g.advises == action.name and _switched_off(knowledge, g)]
        guards = [g for g in guards if g.urgent or g.out_of_scope or g.no_figure or g in hindered]
    elif not ruling.has_findings:
        guards = [guard for guard in guards if guard.urgent]
        reasons.append(Caution("no_findings", _("No recommendation: no finding that the model uses is entered.")))
    elif action is None:
        reasons.append(Caution("nothing_left", _("No recommendation: the guards withhold every action.")))
    cautions = [*reasons, *(_caution(knowledge, guard, signature, action) for guard in guards if not guard.option)]
    if overriding:
        cautions = [replace(caution, withheld=()) for caution in cautions]
    free = {*ruling.allowed, *(i for i, each in enumerate(catalogue.actions) if each.reserved and ruling.allowed)}
    return Verdict(
        action,
        base.tests[test] if test >= 0 else None,
        tuple(sorted(cautions, key=lambda caution: not caution.urgent)),
        tuple(guard for guard in guards if guard.option),
        tuple(name for index, name in enumerate(catalogue.action_names) if index not in free),
        rulebook.must_not_miss(signature) if ruling.has_findings or len(cautions) > len(reasons) else (),
        ruling.figure,
        overriding,
    )


def alarm_for(knowledge: Knowledge, signature: int) -> Verdict | None:
    """What holds although another value is unreadable: the urgent guards, and an action that nothing can withhold."""
    catalogue, ruling = knowledge.catalogue, knowledge.derived(Rulebook).ruling(signature)
    guards = [g for g in ruling.guards if g.urgent and not g.when_advised and not _outranked(catalogue, g, None)]
    if not guards:
        return None
    action = next((catalogue.action(guard.advises) for guard in guards if guard.advises), None)
    cautions = tuple(Caution(guard.name, guard.text, urgent=True) for guard in guards)
    return Verdict(action, None, cautions, (), (), (), figure=False, overriding=True)


def _outranked(catalogue: Catalogue, guard: Guard, advised: Action | None) -> bool:
    """Its text would call for an action that is not the advice."""
    action = catalogue.action(guard.advises) if guard.advises else advised
    return action is not None and action != advised and not action.reserved


def _switched_off(knowledge: Knowledge, guard: Guard) -> str:
    """The labels of the tests that it would ask for, and that the site cannot do."""
    return ", ".join(test.label for test in map(knowledge.base.test, guard.tests) if test.switched_off)


def _caution(knowledge: Knowledge, guard: Guard, signature: int, advised: Action | None) -> Caution:
    catalogue, missing = knowledge.catalogue, knowledge.derived(Rulebook).signatures.missing
    withheld = tuple(action for action in catalogue.actions_in(guard.withholds) if not action.reserved)
    off = _switched_off(knowledge, guard)
    kind, barred = catalogue.kinds[advised.name] if advised else "", {catalogue.kinds[a.name] for a in withheld}
    return Caution(
        guard.name,
        guard.text + (" " + _("Not available at this site: %(tests)s.") % {"tests": off} if off else ""),
        guard.urgent,
        withheld,
        tuple(catalogue.finding(name) for name in guard.asks_for if signature & missing(name)),
        moot=not guard.urgent and kind not in barred and {HOME: OPERATE, OPERATE: HOME}.get(kind) in barred,
    )
