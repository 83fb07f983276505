"""The *board*: every variable's distribution under the evidence that was clicked, ready for the page."""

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
    """One value of a variable.

    `width` and `mark` are percentages for SVG: its probability now, and without evidence.
    """

    value: str
    chosen: bool
    figure: str = ""
    width: str = ""
    mark: str = ""
    likeliest: bool = False


@dataclass(frozen=True)
class Monitor:
    """The bars of one variable. `field` is the name of its radio buttons."""

    name: str
    field: str
    observed: bool
    bars: list[Bar]


@dataclass(frozen=True)
class Board:
    """All monitors. `evidence` is the probability of the evidence, and `problem` says if that is impossible."""

    monitors: list[Monitor]
    evidence: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Answer:
    """A query's answer as text. `entailed` is the range that the rules alone allow."""

    query: str
    figure: str
    entailed: str
    problem: str


def board(model: Model, clicked: Mapping[str, object]) -> Board:
    """Return the board. `clicked` has the index of each variable's chosen value, under the keys v0, v1 and so on."""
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

    monitors = []
    for position, variable in enumerate(model.variables):
        bars = [bar(variable.name, index, value) for index, value in enumerate(variable.values)]
        monitors.append(Monitor(variable.name, f"v{position}", variable.name in evidence, bars))
    evidence_probability = _figure_from_log(model.log_evidence(evidence)) if evidence and not problem else ""
    return Board(monitors, evidence_probability, problem)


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
    """Return a probability to four decimals. It is written as 0 or 1 only if it is impossible or certain."""
    if certain or probability == 0:
        return "1" if certain else "0"
    if probability > 0.9999:
        return _localised(">0.9999")
    return _localised(f"{probability:.1e}" if probability < 0.001 else f"{probability:.4f}")


def _ends(low: float, high: float) -> dict[str, str]:
    return {"low": figure(low, certain=low > 1 - 1e-12), "high": figure(high, certain=high > 1 - 1e-12)}


def _figure_from_log(log_probability: float) -> str:
    if log_probability < -700:
        return "<1e-300"
    return figure(math.exp(log_probability), certain=log_probability > -1e-15)


def _localised(text: str) -> str:
    return text.replace(".", ",") if language() == "de" else text
