"""Cases as arrays in one blob. Options and outcomes go by name, so a later catalogue still reads them."""

import io
import json
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import DIGITS, Scale
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import UnreadableValue, find_unit


def pack(cases: Cases, catalogue: Catalogue) -> bytes:
    findings = {}
    arrays: dict[str, Any] = {"outcomes": cases.outcomes}
    for name, column in cases.values.items():
        finding = catalogue.finding(name)
        findings[name] = {"unit": finding.scale.unit} if finding.scale else {"options": finding.states}
        arrays[f"values.{name}"] = column
    arrays |= {f"censored.{name}": sides for name, sides in cases.censored.items()}
    legend = json.dumps({"outcomes": catalogue.outcome_names, "findings": findings})
    content = io.BytesIO()
    np.savez_compressed(content, legend=np.array(legend), **arrays)
    return content.getvalue()


def unpack(content: bytes, catalogue: Catalogue) -> Cases:
    """What the catalogue can no longer express stands as not examined."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        legend = json.loads(str(arrays["legend"]))
        values, censored = {}, {}
        for name, then in legend["findings"].items():
            finding = catalogue.finding(name) if name in catalogue else None
            if finding is None or bool(finding.scale) != ("unit" in then):
                continue
            column = arrays[f"values.{name}"]
            if finding.scale:
                values[name] = _in_unit(column, then["unit"], finding.scale)
                if f"censored.{name}" in arrays:
                    censored[name] = arrays[f"censored.{name}"] * ~np.isnan(values[name])
            else:
                now = [finding.states.index(option) if option in finding.states else -1 for option in then["options"]]
                values[name] = np.array([*now, -1], dtype=np.int8)[column]
        outcomes = arrays["outcomes"] @ (np.array(legend["outcomes"])[:, None] == np.array(catalogue.outcome_names))
    return Cases(np.arange(1, len(outcomes) + 1).astype("U7"), values, outcomes, censored)


def _in_unit(column: np.ndarray, unit_name: str, scale: Scale) -> np.ndarray:
    if unit_name == scale.unit:
        return column
    try:
        unit = find_unit(scale, unit_name)
    except UnreadableValue:
        return np.full(len(column), np.nan)
    return ((column + unit.offset) * unit.factor / unit.divisor).round(DIGITS)
