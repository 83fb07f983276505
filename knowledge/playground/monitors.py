"""Every variable's distribution under the evidence that was clicked, ready for the page."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import BadRequest
from django.utils.translation import gettext as _

from knowledge.engine import ImpossibleEvidence, Model
from knowledge.i18n import language


@dataclass(frozen=True)
class Bar:
    """`width` and `mark` are percentages for SVG: the probability now, and without evidence."""

    value: str
    chosen: bool
    figure: str = ""
    width: str = ""
    mark: str = ""
    likeliest: bool = False


@dataclass(frozen=True)
class Monitor:
    name: str
    field: str
    observed: bool
    bars: list[Bar]


@dataclass(frozen=True)
class Board:
    monitors: list[Monitor]
    evidence: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Answer:
    query: str
    figure: str
    entailed: str
    problem: str


def board(model: Model, clicked: Mapping[str, object]) -> Board:
    """`clicked` has, under v0, v1 and so on, the position of each variable's value, or nothing."""
    evidence = {}
    for position, variable in enumerate(model.variables):
        if choice := clicked.get(f"v{position}"):
            values = {str(index): value for index, value in enumerate(variable.values)}
            if choice not in values:
                raise BadRequest
            evidence[variable.name] = values[str(choice)]
    try:
        marginals, problem = model.marginals(evidence), ""
        before, likeliest = model.marginals(), model.most_probable(evidence).values
    except ImpossibleEvidence as error:
        problem = str(error)

    def bar(name: str, index: int, value: str) -> Bar:
        chosen = evidence.get(name) == value
        if problem:
            return Bar(value, chosen)
        share = float(marginals[name][index])
        shown = figure(share, certain=marginals[name].nonzero()[0].tolist() == [index])
        marked = likeliest[name] == value and not chosen
        return Bar(value, chosen, shown, f"{100 * share:.1f}", f"{100 * before[name][index]:.1f}", marked)

    monitors = [
        Monitor(
            each.name, f"v{position}", each.name in evidence, [bar(each.name, *pair) for pair in enumerate(each.values)]
        )
        for position, each in enumerate(model.variables)
    ]
    return Board(monitors, _weight(model.log_evidence(evidence)) if evidence and not problem else "", problem)


def answers(found: Iterable[Mapping[str, Any]]) -> list[Answer]:
    return [
        Answer(
            answer["query"],
            figure(answer["probability"], certain=answer["certain"]) if "probability" in answer else "",
            _("%(low)s to %(high)s") % _ends(*answer["bounds"]) if "bounds" in answer else "",
            answer.get("problem", ""),
        )
        for answer in found
    ]


def figure(probability: float, *, certain: bool) -> str:
    """Four decimals. It says 0 or 1 only of what is impossible or certain."""
    if certain or probability == 0:
        return "1" if certain else "0"
    if probability > 0.9999:
        return _local(">0.9999")
    return _local(f"{probability:.1e}" if probability < 0.001 else f"{probability:.4f}")


def _ends(low: float, high: float) -> dict[str, str]:
    return {"low": figure(low, certain=low > 1 - 1e-12), "high": figure(high, certain=high > 1 - 1e-12)}


def _weight(log_probability: float) -> str:
    if log_probability < -700:
        return "<1e-300"
    return figure(math.exp(log_probability), certain=log_probability > -1e-15)


def _local(text: str) -> str:
    return text.replace(".", ",") if language() == "de" else text
