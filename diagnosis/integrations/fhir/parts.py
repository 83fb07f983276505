"""A finding that laboratories report in parts, as neutrophils are the segmented cells and the bands together."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.observations import Candidate, latest_of, refuse_modified
from diagnosis.integrations.fhir.resources import Quantity


def add_parts(candidates: list[Candidate]) -> list[Candidate]:
    """Return one finding's candidates with each sample's parts added up. Parts that give no sum become suspects."""
    found = [candidate for candidate in candidates if not candidate.part]
    samples: dict[tuple[datetime, datetime], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if candidate.part:
            samples[candidate.when.first, candidate.when.last].append(candidate)
    # Where the laboratory gives the total too, the parts of that sample are not needed.
    for whole in found if samples else ():
        if whole.certain and whole.when.first == whole.when.last and _has_value(whole):
            samples.pop((whole.when.first, whole.when.last), None)
    for parts in samples.values():
        shares, counts = [p for p in parts if not p.is_count], [p for p in parts if p.is_count]
        total = _sum(shares) or _sum(counts)
        # The part that is listed first is the largest, and so the one to show.
        order = list(parts[0].finding.record.parts)
        found.append(total or replace(min(parts, key=lambda part: order.index(part.part)), certain=False))
    return found


def _has_value(candidate: Candidate) -> bool:
    try:
        return candidate.answered
    except Problem:
        return False


def _sum(parts: list[Candidate]) -> Candidate | None:
    """Return a candidate for the sum of a sample's parts, or None unless each has one exact value in the same unit."""
    if not parts:
        return None
    chosen: list[Candidate] = []
    quantities: list[Quantity] = []
    try:
        for name in parts[0].finding.record.parts:
            reports = [part for part in parts if part.part == name and part.certain]
            latest = latest_of(reports) if reports else []
            stated = [each.measurement.valueQuantity for each in latest]
            if not stated or not _is_exact(stated[0]) or any(each != stated[0] for each in stated):
                return None
            refuse_modified(latest[0])
            chosen.append(latest[0])
            quantities += filter(None, stated[:1])
    except Problem:
        return None
    if len({(quantity.code, quantity.unit) for quantity in quantities}) != 1:
        return None
    total = round(sum(quantity.value or 0 for quantity in quantities), 9)
    return replace(chosen[0], part="", total=quantities[0].model_copy(update={"value": total}))


def _is_exact(quantity: Quantity | None) -> bool:
    return quantity is not None and quantity.value is not None and quantity.value >= 0 and not quantity.comparator
