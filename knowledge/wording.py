"""Numbers and names as the reader sees them."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

import numpy as np

from knowledge.i18n import gettext as _
from knowledge.i18n import language


def percent(probability: float) -> str:
    """A whole percentage that never claims certainty."""
    if probability < 0.01:
        figure = "<1"
    elif probability > 0.99:
        figure = ">99"
    else:
        figure = str(round(100 * probability))
    return with_percent_sign(figure)


def percents_together(probabilities: Mapping[str, float], group: Collection[str]) -> dict[str, str]:
    """Whole percentages that add up to 100, and within `group` to the figure that `percent` gives for its sum.

    “<1” counts as 0 and “>99” as 100. The points that rounding down leaves over go to the largest remainders.
    """
    inside = [name for name in probabilities if name in group]
    outside = [name for name in probabilities if name not in group]
    share = sum(probabilities[name] for name in inside)
    if share < 0.01:
        headline = 0
    elif share > 0.99:
        headline = 100
    else:
        headline = round(100 * share)
    wholes = {name: int(100 * probability) for name, probability in probabilities.items()}
    for names, total in (inside, headline), (outside, 100 - headline):
        spare = max(total - sum(wholes[name] for name in names), 0)
        for name in sorted(names, key=lambda name: wholes[name] - 100 * probabilities[name])[:spare]:
            wholes[name] += 1
    return {name: percent(whole / 100) for name, whole in wholes.items()}


def percent_or_dash(probability: float | None) -> str:
    return "–" if probability is None else percent(probability)


def percent_range(low: float, high: float) -> str:
    first, last = percent(low), percent(high)
    if first == last:
        return last
    if last.startswith(">"):
        return _("%(low)s to %(high)s") % {"low": first, "high": last}
    return f"{first.rstrip('%').rstrip()}–{last}"


def with_percent_sign(figure: str) -> str:
    return f"{figure}\u00a0%" if language() == "de" else f"{figure}%"


def plain(value: float, decimals: int = 0) -> str:
    """The shortest digits that give the value back, with a point and at least so many decimals."""
    whole, _point, fraction = np.format_float_positional(value + 0.0, trim="-").partition(".")
    fraction = fraction.ljust(decimals, "0")
    return f"{whole}.{fraction}" if fraction else whole


def number(value: float, decimals: int = 0) -> str:
    """Return a measurement in the reader's language. One with over four decimals, as after a conversion, gets two."""
    exact = round(value, 6)
    text = plain(exact if exact == round(exact, 4) else round(value, 2), decimals)
    return text.replace(".", ",") if language() == "de" else text


def cost(value: float) -> str:
    """Return a cost in the reader's language: a whole number from 100 on, and three significant digits below that."""
    if abs(value) >= 100 or value == 0:
        return f"{round(value):,}".replace(",", "\u202f")
    text = plain(float(f"{value:.3g}"))
    return text.replace(".", ",") if language() == "de" else text


def nearest(name: str, known: Iterable[str]) -> str | None:
    matches = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return matches[0] if matches else None


def with_suggestion(message: str, suggestion: str | None) -> str:
    if suggestion is None:
        return message
    return " ".join([message, _("Did you mean “%(name)s”?") % {"name": suggestion}])
