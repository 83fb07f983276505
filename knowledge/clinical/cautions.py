"""What the guards have to say to one patient, in words."""

from collections.abc import Container
from dataclasses import dataclass

from knowledge.base.catalogue import Action, Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.decision import Restrictions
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


def cautions_for(
    base: KnowledgeBase, limits: Restrictions, row: int, entered: Container[str], recommendation: str | None
) -> tuple[Caution, ...]:
    """The urgent ones first. Without a recommendation, only those that are urgent or say why there is none."""
    actions_in = base.catalogue.actions_in
    guards = [
        guard
        for guard, met in zip(base.guards, limits.met[row].tolist(), strict=True)
        if met and (not guard.when_advised or any(a.name == recommendation for a in actions_in(guard.when_advised)))
    ]
    reasons = []
    if any(guard.out_of_scope for guard in guards):
        guards = [guard for guard in guards if guard.urgent or guard.out_of_scope]
    elif not limits.has_findings[row]:
        guards = [guard for guard in guards if guard.urgent]
        reasons.append(Caution("no_findings", _("No recommendation: no finding that the model uses is entered.")))
    elif recommendation is None:
        reasons.append(Caution("nothing_left", _("No recommendation: the guards withhold every action.")))
    cautions = [*reasons, *(_caution(base, guard, entered) for guard in guards)]
    return tuple(sorted(cautions, key=lambda caution: not caution.urgent))


def _caution(base: KnowledgeBase, guard: Guard, entered: Container[str]) -> Caution:
    catalogue = base.catalogue
    return Caution(
        guard.name,
        guard.text,
        guard.urgent,
        catalogue.actions_in(guard.withholds),
        tuple(catalogue.finding(name) for name in guard.asks_for if name not in entered),
    )
