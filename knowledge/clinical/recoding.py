"""Cases read under another catalogue than the one that they were written with."""

from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import DIGITS, Scale
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import UnreadableValue, find_unit

Legend = dict[str, Any]
"""What the numbers in `Cases` stand for: the outcomes, and each finding's unit or options. It is stored as JSON."""


def legend_of(cases: Cases, catalogue: Catalogue) -> Legend:
    findings = map(catalogue.finding, cases.values)
    return {
        "outcomes": catalogue.outcome_names,
        "findings": {f.name: {"unit": f.scale.unit} if f.scale else {"options": f.states} for f in findings},
    }


def recode(cases: Cases, legend: Legend, catalogue: Catalogue) -> Cases:
    """Return the cases, whose numbers mean what `legend` says, in the terms of this catalogue.

    Options and outcomes are matched by name, and units are converted. A value that the catalogue cannot express becomes
    “not examined”.
    """
    values, censored = {}, {}
    for name, stored in legend["findings"].items():
        finding = catalogue.finding(name) if name in catalogue else None
        if finding is None or bool(finding.scale) != ("unit" in stored):
            continue
        if finding.scale:
            values[name] = _in_unit(cases.values[name], stored["unit"], finding.scale)
            if name in cases.censored:
                censored[name] = cases.censored[name] * ~np.isnan(values[name])
        else:
            states = finding.states
            new_indices = [states.index(option) if option in states else -1 for option in stored["options"]]
            values[name] = np.array([*new_indices, -1], dtype=np.int8)[cases.values[name]]
    is_same_outcome = np.array(legend["outcomes"])[:, None] == np.array(catalogue.outcome_names)
    outcomes = cases.outcomes @ is_same_outcome
    return Cases(cases.ids, values, outcomes, censored)


def _in_unit(column: np.ndarray, unit_name: str, scale: Scale) -> np.ndarray:
    if unit_name == scale.unit:
        return column
    try:
        unit = find_unit(scale, unit_name)
    except UnreadableValue:
        return np.full(len(column), np.nan)
    return ((column + unit.offset) * unit.factor / unit.divisor).round(DIGITS)
