"""The findings that by themselves raise an alarm that nothing can withhold. The form shows them first."""

from collections.abc import Mapping

from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.clinical.pathway.rulings import Rulebook

RedFlags = Mapping[str, Mapping[str, Guard]]
"""By finding, the guard that each of its alarming options sets off. A measurement has no options."""


def red_flags(knowledge: Knowledge) -> RedFlags:
    rulebook, catalogue = knowledge.derived(Rulebook), knowledge.catalogue
    (nothing,), _index = rulebook.signatures.of(Cases.from_readings(catalogue, [{}]))
    always = rulebook.ruling(nothing).urgent
    stages = [stage.name for stage in knowledge.base.stages]
    alarms = [g for g in knowledge.base.guards if g.urgent and (not g.advises or catalogue.action(g.advises).reserved)]
    # Later stages have alarms too, for one disease each, which are no question for every patient.
    first = min((guard.stage for guard in alarms if guard.advises), key=stages.index, default="")
    flags = [g for g in alarms if g not in always and not g.when_advised and (g.stage == first or not g.advises)]
    found: dict[str, dict[str, Guard]] = {}
    for finding in catalogue.findings:
        for cell in rulebook.signatures.cells[finding.name]:
            urgent = rulebook.ruling(rulebook.signatures.supposing(nothing, [cell])).urgent
            if guard := next((each for each in urgent if each in flags), None):
                options = found.setdefault(finding.name, {})
                if not finding.scale:
                    options[finding.states[cell.state]] = guard
    return found
