"""The live catalogue as plain data, for the API and its reference page."""

from typing import Any

from knowledge.base.catalogue import Finding, Named
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Scale
from knowledge.clinical.values import accepted


def listing(knowledge: Knowledge) -> dict[str, Any]:
    base, catalogue = knowledge.base, knowledge.catalogue
    return {
        "knowledge": knowledge.version,
        "sections": [_labelled(section) for section in catalogue.sections],
        "findings": [_finding(finding) for finding in catalogue.findings],
        "outcomes": [_labelled(outcome) for outcome in catalogue.outcomes],
        "actions": [
            {**_labelled(action), "description": action.description, "disposition": catalogue.kinds[action.name]}
            for action in catalogue.actions
        ],
        "cost_matrices": [
            {
                "name": name,
                "label": matrix.label,
                "default": name == base.default_costs,
                "costs": matrix.costs,
                "tests": matrix.tests,
            }
            for name, matrix in base.cost_matrices.items()
        ],
        "tests": [{**_labelled(t), "description": t.description, "reveals": list(t.reveals)} for t in base.tests],
        "settings": [
            {**_labelled(s), "default": s.name == base.default_setting, "prior": base.prior_for(s.name).prevalence}
            for s in base.settings
        ],
    }


def _labelled(named: Named | Finding) -> dict[str, Any]:
    return {"name": named.name, "label": named.label}


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        **_labelled(finding),
        "section": finding.section,
        "hint": finding.hint,
        "loinc": list(finding.loinc),
        "snomed": list(finding.snomed),
        "modelled": finding.variable is not None,
        "options": [_labelled(option) for option in finding.options],
        "scale": _scale(finding.scale) if finding.scale else None,
    }


def _scale(scale: Scale) -> dict[str, Any]:
    return {
        "unit": scale.unit,
        "minimum": scale.minimum,
        "maximum": scale.maximum,
        "accepted": accepted(scale),
        "units": [unit.name for unit in scale.units],
        "edges": list(scale.edges),
    }
