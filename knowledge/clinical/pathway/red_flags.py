"""The findings that set off an urgent guard by themselves. The form shows them first."""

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
    found: dict[str, dict[str, Guard]] = {}
    for finding in catalogue.findings:
        for cell in rulebook.signatures.cells[finding.name]:
            urgent = rulebook.ruling(rulebook.signatures.supposing(nothing, [cell])).urgent
            if guard := next((each for each in urgent if each not in always and not each.when_advised), None):
                options = found.setdefault(finding.name, {})
                if not finding.scale:
                    options[finding.states[cell.state]] = guard
    return found
