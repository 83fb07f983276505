"""The quality figures: each episode counts once, by its last examination before the decision."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db.models import Count
from django.utils.translation import gettext as _

from diagnosis.records import periods
from diagnosis.records.labels import action_labels
from diagnosis.records.models import Disposition, Episode, Status
from diagnosis.review.codes import physician_codes
from diagnosis.review.pathways import count_pathways
from diagnosis.review.selection import in_period
from knowledge import versions
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.advice_text import advice_label

_GROUPED_BY = (
    "quarter",
    "physician",
    "for_review",
    "version",
    "advised__setting",
    "advised__prior",
    "advised__blinded",
    "recommendation",
    "action",
    "disposition",
    "operated",
    "status",
    "outcome",
)
_HIDDEN = "hidden_by_study"
"""It stands in for the recommendation where a study hid the advice, which is not the same as Lexmed having none."""


@dataclass
class Tally:
    """The counts behind one line of the report. Those from `operated` on are among the followed-up cases."""

    label: str
    seen: int = 0
    released: int = 0
    followed_up: int = 0
    """Released cases with a confirmed outcome."""
    lost: int = 0
    operated: int = 0
    needless: int = 0
    """Operated on without having appendicitis."""
    appendicitis: int = 0
    missed: int | None = None
    """Appendicitis that was sent home. None in a result from before it was counted."""
    expected: float = 0.0
    """How many of those followed up would have appendicitis by the prior that each was advised under."""
    graded: int = 0
    """Appendicitis of which it is known whether it was perforated."""
    perforated: int = 0
    costed: int = 0
    """Cases whose action and outcome have a cost in the matrix. `cost` is the sum of those costs."""
    cost: float = 0.0
    advised: int = 0
    """The costed cases that had a recommendation. `cost_as_advised` is what following it would have cost."""
    cost_as_advised: float = 0.0


def count_report(since: int | None, until: int | None) -> dict[str, Any]:
    """Return the report from one quarter to another, as JSON can store it. None leaves that end of the period open."""
    knowledge = versions.live()
    base, catalogue = knowledge.base, knowledge.catalogue
    episodes = in_period(Episode.objects.filter(decisive__isnull=False), since, until)
    groups: list[dict[str, Any]] = list(episodes.values(*_GROUPED_BY).annotate(cases=Count("pk")).order_by())
    released = [group for group in groups if group["for_review"]]
    for group in released:
        if group["advised__blinded"] and not group["recommendation"]:
            group["recommendation"] = _HIDDEN
    # A physician who released nothing is in the totals of cases seen, and nowhere else.
    codes = physician_codes({group["physician"] for group in released})
    priors = {
        (number, setting, prior): versions.load(number).base.prior_for(setting or prior).prevalence
        for number, setting, prior in set(map(_start_of, released))
    }

    total = Tally("", missed=0)
    quarters = {
        number: Tally(periods.label(number), missed=0) for number in sorted({group["quarter"] for group in groups})
    }
    physicians = {key: Tally(code, missed=0) for key, code in sorted(codes.items(), key=lambda pair: pair[1])}
    costs = _costs(base)
    for group in groups:
        for tally in total, quarters[group["quarter"]], physicians.get(group["physician"]):
            if tally:
                _add(tally, group, base, costs, priors)

    advice, actions, outcomes = _labels(catalogue)
    return {
        "version": knowledge.version,
        "matrix": base.cost_matrix(None).name,
        "total": asdict(total),
        "quarters": [asdict(tally) for tally in quarters.values()],
        "physicians": [asdict(tally) for tally in physicians.values()],
        "pathways": count_pathways(base, episodes.filter(for_review=True, status=Status.CONFIRMED)),
        "advice_action": _crossed(released, "recommendation", advice, "action", actions),
        "advice_outcome": _crossed(released, "recommendation", advice, "outcome", outcomes),
        "action_outcome": _crossed(released, "action", actions, "outcome", outcomes),
    }


def in_words(result: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stored result with labels in the reader's language in place of its names."""
    base = versions.load(int(result["version"])).base
    advice, actions, outcomes = _labels(base.catalogue)
    sides = {
        "advice_action": (advice, actions),
        "advice_outcome": (advice, outcomes),
        "action_outcome": (actions, outcomes),
    }
    tables = {
        name: {
            "columns": [across.get(column, column) for column in result[name]["columns"]],
            "rows": [[down.get(row, row), cells] for row, cells in result[name]["rows"]],
        }
        for name, (down, across) in sides.items()
    }
    matrix = base.cost_matrices.get(result["matrix"])
    return {**result, **tables, "matrix": matrix.label if matrix else result["matrix"]}


def _labels(catalogue: Catalogue) -> tuple[Mapping[str, str], Mapping[str, str], Mapping[str, str]]:
    """Return the labels of the recommendations, of the actions taken and of the outcomes, each by name."""
    actions = action_labels(catalogue)
    advice = actions | {"": advice_label(catalogue, ""), _HIDDEN: _("Hidden for the study")}
    return advice, actions, catalogue.recorded_labels


def _start_of(group: Mapping[str, Any]) -> tuple[int, str, float | None]:
    """Return what decides the prior that these cases were advised under: the version, the setting or a number."""
    return group["version"], group["advised__setting"], group["advised__prior"]


def _add(
    tally: Tally,
    group: Mapping[str, Any],
    base: KnowledgeBase,
    costs: Mapping[tuple[str, str], float],
    priors: Mapping[tuple[int, str, float | None], float],
) -> None:
    """Add a group of episodes, which agree in every field of `_GROUPED_BY`, to the tally."""
    cases, outcome, catalogue = group["cases"], group["outcome"], base.catalogue
    tally.seen += cases
    if not group["for_review"]:
        return
    tally.released += cases
    tally.lost += cases * (group["status"] == Status.LOST)
    if group["status"] != Status.CONFIRMED:
        return
    tally.followed_up += cases
    tally.expected += cases * priors[_start_of(group)]
    ill = outcome in catalogue.names_within(catalogue.target)
    tally.appendicitis += cases * ill
    tally.missed = (tally.missed or 0) + cases * (ill and group["disposition"] == Disposition.HOME)
    tally.graded += cases * (ill and outcome != catalogue.target)
    tally.perforated += cases * (outcome == catalogue.complication)
    tally.operated += cases * group["operated"]
    tally.needless += cases * (group["operated"] and not ill)
    if (group["action"], outcome) not in costs:
        return
    tally.costed += cases
    tally.cost += cases * costs[group["action"], outcome]
    # The report compares the two costs, so the advice is costed only where the action was.
    if (group["recommendation"], outcome) in costs:
        tally.advised += cases
        tally.cost_as_advised += cases * costs[group["recommendation"], outcome]


def _costs(base: KnowledgeBase) -> dict[tuple[str, str], float]:
    """Return the cost of each action and outcome under the default matrix.

    An outcome may be recorded as a group, such as appendicitis of unknown grade. Its cost is then the average of the
    group's members, weighted by the prior.
    """
    catalogue = base.catalogue
    table = base.cost_matrix(None).table(catalogue)
    return {
        (action, outcome): float(np.average(row, weights=base.prior_shares * catalogue.outcome_mask(outcome)))
        for action, row in zip(catalogue.action_names, table, strict=True)
        for outcome in catalogue.recordable
    }


def _crossed(
    groups: Iterable[Mapping[str, Any]], down: str, rows: Mapping[str, str], across: str, columns: Mapping[str, str]
) -> dict[str, Any]:
    """Return a cross table of the fields `down` and `across`. Its rows and columns follow the order of the labels."""
    cells: Counter[tuple[str, str]] = Counter()
    for group in groups:
        cells[group[down], group[across]] += group["cases"]

    def used(labels: Mapping[str, str], side: int) -> list[str]:
        names = {pair[side] for pair in cells}
        return [name for name in labels if name in names] + sorted(names - labels.keys(), reverse=True)

    return {
        "columns": used(columns, 1),
        "rows": [[row, [cells[row, column] for column in used(columns, 1)]] for row in used(rows, 0)],
    }
