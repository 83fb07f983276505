"""Puts a stored comparison (`Watch`) and the figures behind a proposed prior (`Proposal`) into words."""

from collections.abc import Callable, Mapping
from itertools import zip_longest
from typing import Any

from django.utils.translation import gettext as _

from knowledge.calibration.models import Watch
from knowledge.changes.describe import share
from knowledge.evaluation.drift import ALARM_GAP
from knowledge.evaluation.local_prior import PRIOR_WEIGHT
from knowledge.wording import number, percent, percent_or_dash, percent_range


def doubt_words(doubt: str) -> str:
    return {
        "": "",
        "operated": _(
            "Outcomes are known mostly for patients who were operated. They have appendicitis far more often than "
            "the others, so the observed share is too high. Follow up those who went home, too."
        ),
        "selective": _(
            "The patients without an outcome look different from those with one, as when only the operated are "
            "followed up. The observed share may be far off."
        ),
        "missing": _("More than a fifth of the outcomes are missing. The observed share may be far off."),
    }[doubt]


def _quarters(first: int, last: int) -> str:
    return " – ".join(f"{period // 4} Q{period % 4 + 1}" for period in dict.fromkeys((first, last)))


def _gap(gap: Mapping[str, Any]) -> dict[str, Any]:
    shares = {name: percent(gap[name]) for name in ("observed", "predicted")}
    return {**gap, **shares, "interval": percent_range(gap["low"], gap["high"])}


def watch_words(watch: Watch, prevalence: float) -> dict[str, Any]:
    result = watch.result
    found = {**result, "watch": watch, "title": watch.cohort.name if watch.cohort else _("Released outcomes")}
    if recent := result.get("recent"):
        stretches = () if watch.cohort else result["stretches"]
        shift = abs(recent["observed"] - prevalence) * recent["outcomes"] / (recent["outcomes"] + PRIOR_WEIGHT)
        found |= {
            "recent": _gap(recent),
            "doubt": doubt_words(result["doubt"]),
            "prior_fits": shift < ALARM_GAP,
            "stretches": [_gap(each) | {"period": _quarters(each["first"], each["last"])} for each in stretches],
        }
    return found


def source_words(result: Mapping[str, Any]) -> str:
    return _("%(count)d outcomes of the cohort “%(name)s”") % {"count": result["outcomes"], "name": result["cohort"]}


def proposal_words(result: Mapping[str, Any]) -> dict[str, Any]:
    def count(value: float) -> str:
        return number(round(value))

    measures: list[tuple[str, str, Callable[[float], str]]] = [
        ("observed", _("Had appendicitis"), share),
        ("predicted", _("Predicted on average"), share),
        ("brier", _("Brier score (lower is better)"), lambda value: number(round(value, 3), 3)),
        ("unadvised", _("No recommendation"), share),
        ("well_home", _("Well sent home"), share),
        ("ill_among_home", _("Ill among those home"), share),
        ("ill_home", _("Ill sent home"), count),
        ("complicated_home", _("Complicated sent home"), count),
        ("well_operated", _("Well operated"), share),
        ("ill_operated", _("Ill operated"), share),
        ("tests", _("Tests per 100"), count),
    ]
    sides = [result[side] for side in ("before", "after")]
    return {
        **result,
        **{name: share(result[name]) for name in ("present", "prevalence")},
        "source": source_words(result),
        "doubt": doubt_words(result["doubt"]),
        "measures": [
            (label, ["–" if (value := side["measures"][name]) is None else shown(value) for side in sides])
            for name, label, shown in measures
        ],
        "groups": [
            [percent_or_dash(value) for group in pair for value in group]
            for pair in zip_longest(*(side["groups"] for side in sides), fillvalue=(None, None))
        ],
    }
