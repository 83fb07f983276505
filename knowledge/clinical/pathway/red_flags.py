"""The findings that by themselves raise an alarm that nothing can withhold. The form shows them first."""

from collections.abc import Mapping

from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.matching.patient_sets import as_mask
from knowledge.clinical.matching.signatures import Signatures
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings

RedFlags = Mapping[str, Mapping[str, Guard]]
"""By finding, the guard that each of its alarming options sets off. A measurement has no options."""


def red_flags(knowledge: Knowledge) -> RedFlags:
    rulebook, flags = knowledge.derived(Rulebook), _flagging_guards(knowledge)
    blank = rulebook.conditions.blank_signature()
    # Each of these patients has one cell of one finding, and nothing else.
    results = [rulebook.conditions.results_of((finding.name,)) for finding in knowledge.catalogue.findings]
    cells = [cell for each in results for (cell,) in each.cells]
    rulings = Rulings(rulebook, Signatures.concatenate([blank.with_each(each) for each in results]))
    always = Rulings(rulebook, blank).urgent
    raised = [
        (entry.guard, as_mask(patients, len(cells)))
        for entry, patients in rulings.urgent.items()
        if entry.guard in flags and entry not in always
    ]
    found: dict[str, dict[str, Guard]] = {}
    for row, cell in enumerate(cells):
        if guard := next((guard for guard, is_raised in raised if is_raised[row]), None):
            options = found.setdefault(cell.finding.name, {})
            if not cell.finding.scale:
                options[cell.finding.states[cell.state]] = guard
    return found


def _flagging_guards(knowledge: Knowledge) -> list[Guard]:
    """Return the urgent guards that only warn, and the earliest stage's that advise a reserved action.

    A reserved action is one that only a guard can advise, and that no guard can withhold.
    """
    base = knowledge.base
    urgent = [guard for guard in base.guards if guard.urgent and not guard.when_advised]
    reserving = [guard for guard in urgent if guard.advises and base.catalogue.action(guard.advises).reserved]
    # Later stages have alarms too, for one disease each, which are no question for every patient.
    stages = [stage.name for stage in base.stages]
    first = min((guard.stage for guard in reserving), key=stages.index, default="")
    return [guard for guard in urgent if not guard.advises] + [guard for guard in reserving if guard.stage == first]
