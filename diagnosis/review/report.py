"""The counted report in words and as a table to export."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from diagnosis.review.rates import Tally
from knowledge.learning.wilson import wilson
from knowledge.wording import cost, percent, percent_range

ENOUGH = 20
"""With fewer cases the 95% interval of a common rate is some 40 points wide."""


@dataclass(frozen=True)
class Figure:
    """One cell of a report, in words."""

    value: str
    """It is empty if there are too few cases to tell."""
    basis: str
    """What the value rests on: its counts, its interval or both."""
    remark: str = ""


@dataclass(frozen=True)
class Line:
    tally: Tally
    figures: tuple[Figure, ...]


def line(record: Mapping[str, Any]) -> Line:
    """Return a stored tally with its figures, in the order of the report's columns."""
    tally = Tally(**record)
    figures = (
        _rate(tally.needless, tally.operated),
        _rate(tally.perforated, tally.graded),
        _prevalence(tally),
        _mean(tally.cost, tally.costed),
        _mean(tally.cost_as_advised, tally.advised),
        Figure("–", "") if tally.missed is None else _rate(tally.missed, tally.appendicitis),
    )
    return Line(tally, figures)


def _rate(hits: int, total: int, remark: str = "") -> Figure:
    basis = _("%(hits)d of %(total)d") % {"hits": hits, "total": total}
    if total < ENOUGH:
        return Figure("", basis)
    return Figure(percent(hits / total), f"{basis} ({percent_range(*wilson(hits / total, total))})", remark)


def _prevalence(tally: Tally) -> Figure:
    if tally.followed_up < ENOUGH:
        return _rate(tally.appendicitis, tally.followed_up)
    prior = tally.expected / tally.followed_up
    low, high = wilson(tally.appendicitis / tally.followed_up, tally.followed_up)
    if prior < low:
        remark = _("above the prior of %(prior)s")
    elif prior > high:
        remark = _("below the prior of %(prior)s")
    else:
        remark = _("fits the prior of %(prior)s")
    return _rate(tally.appendicitis, tally.followed_up, remark % {"prior": percent(prior)})


def _mean(total: float, cases: int) -> Figure:
    return Figure(cost(total / cases) if cases >= ENOUGH else "", _("cases: %(count)d") % {"count": cases})


def exported(result: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """Return the export's header and rows. A rate of too few cases is left empty, but its counts are given."""
    records = [*_records(result), *_cells(result)]
    header = list(dict.fromkeys([*records[0], "column", "value"]))
    common = {"cost_matrix": result["matrix"], "synthetic": "yes" if settings.LEXMED_DEMO else "no"}
    return header, [[(record | common).get(name) for name in header] for record in records]


def _cells(result: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a row for each cell of the cross tables and the pathways, with names that no language changes."""
    for by in ("advice_action", "advice_outcome", "action_outcome"):
        for name, counts in result[by]["rows"]:
            for column, count in zip(result[by]["columns"], counts, strict=True):
                yield {"by": by, "group": name or "none", "column": column or "none", "value": count}
    if (counted := result.get("pathways")) and counted["cases"] >= ENOUGH:
        for row in counted["rows"]:
            figures = {name: value for name, value in row.items() if name not in ("name", "tests")}
            tests = {f"{test}_per_100": value for test, value in row["tests"].items()}
            for column, value in {"cases": counted["cases"], **figures, **tests}.items():
                yield {"by": "pathway", "group": row["name"], "column": column, "value": value and round(value, 4)}


def _interval(name: str, hits: int | None, total: int) -> dict[str, float | None]:
    if hits is None or total < ENOUGH:
        return {f"{name}_low": None, f"{name}_high": None}
    low, high = wilson(hits / total, total)
    return {f"{name}_low": round(float(low), 4), f"{name}_high": round(float(high), 4)}


def _records(result: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a row for the total, for each quarter and for each physician."""

    def ratio(part: float, whole: int) -> float | None:
        return round(part / whole, 4) if whole >= ENOUGH else None

    for by, tallies in ("all", [result["total"]]), ("quarter", result["quarters"]), ("physician", result["physicians"]):
        for tally in (Tally(**record) for record in tallies):
            yield {
                "by": by,
                "group": tally.label,
                "seen": tally.seen,
                "released": tally.released,
                "followed_up": tally.followed_up,
                "lost": tally.lost,
                "operated": tally.operated,
                "needless_operations": tally.needless,
                "negative_appendectomy_rate": ratio(tally.needless, tally.operated),
                "appendicitis_with_grade": tally.graded,
                "perforated": tally.perforated,
                "perforation_rate": ratio(tally.perforated, tally.graded),
                "appendicitis": tally.appendicitis,
                "prevalence": ratio(tally.appendicitis, tally.followed_up),
                "prior": ratio(tally.expected, tally.followed_up),
                "cases_with_cost": tally.costed,
                "realised_cost": ratio(tally.cost, tally.costed),
                "cases_with_advice": tally.advised,
                "cost_as_advised": ratio(tally.cost_as_advised, tally.advised),
                # These two keep their places among the columns. `exported` fills them in for every row.
                "cost_matrix": None,
                "synthetic": None,
                "missed_appendicitis": tally.missed,
                "missed_rate": None if tally.missed is None else ratio(tally.missed, tally.appendicitis),
                **_interval("negative_appendectomy_rate", tally.needless, tally.operated),
                **_interval("perforation_rate", tally.perforated, tally.graded),
                **_interval("prevalence", tally.appendicitis, tally.followed_up),
                **_interval("missed_rate", tally.missed, tally.appendicitis),
            }
