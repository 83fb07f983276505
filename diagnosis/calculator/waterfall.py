"""An explanation as a chart: bars laid end to end on a log-odds axis, from the prior to the result."""

import math
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import accumulate, pairwise

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from knowledge.clinical.explanation.contributions import Explanation, Ground, Reason
from knowledge.wording import percent

TICKS = (0.01, 0.1, 0.5, 0.9, 0.99)
MARGIN = 8
"""In percent of the width, on each side: room for the outer ticks' labels."""


@dataclass(frozen=True)
class Step:
    """One finding's bar. `left`, `width` and `end` are in percent of the chart's width."""

    reason: Reason
    left: str
    width: str
    end: str
    after: str
    """The probability after this step, as it is shown."""
    rules: str
    """The HTML of the rules behind it."""

    def html(self, chart: str) -> str:
        """Return the step's row. An answer has dozens, and in a template they take a tenth of all its time."""
        reason = self.reason
        label = f"{reason.label} *" if reason.estimated else reason.label
        side = "for" if reason.step > 0 else "against"
        hint = f"{reason.remark} {reason.basis}".strip()
        bar = f'<rect class="{side}" x="{self.left}" width="{self.width}" y="20%" height="60%"/>'
        link = f'<line x1="{self.end}" x2="{self.end}" y1="20%" y2="120%"/>'
        return (
            f'<details id="{chart}-{escape(reason.finding.name)}">\n'
            f'<summary class="step"><span>{escape(label)}</span><svg aria-hidden="true">{bar}{link}</svg>'
            f"<span>{escape(reason.effect)}</span><span>{escape(self.after)}</span></summary>\n"
            f'<p class="hint">{escape(hint)}</p>{self.rules}\n</details>\n'
        )


@dataclass(frozen=True)
class Overlap:
    """The last bar, for the evidence that related findings share and that is in none of their own bars."""

    effect: str
    rises: bool
    left: str
    width: str


@dataclass(frozen=True)
class Tick:
    x: str
    label: str


@dataclass(frozen=True)
class Waterfall:
    prior: Tick
    steps: tuple[Step, ...]
    result: Tick
    ticks: tuple[Tick, ...]
    overlap: Overlap | None
    name: str
    """It begins the id of each row, which keeps the rows of two charts apart."""

    @property
    def rows(self) -> SafeString:
        return SafeString("".join(step.html(self.name) for step in self.steps))


def waterfall(explanation: Explanation, name: str = "why") -> Waterfall:
    reasons = explanation.reasons
    positions = list(accumulate((reason.step for reason in reasons), initial=_log_odds(explanation.prior)))
    last, result = positions[-1], positions[-1] + explanation.overlap
    low, high = min(*positions, result, _log_odds(0.1)), max(*positions, result, _log_odds(0.9))
    scale = (100 - 2 * MARGIN) / (high - low)

    def x(log_odds: float) -> str:
        return f"{MARGIN + (log_odds - low) * scale:.1f}%"

    steps = (
        Step(
            reason,
            left=x(min(start, end)),
            width=f"{abs(end - start) * scale:.1f}%",
            end=x(end),
            after=percent(reason.after),
            rules=_rules(reason.grounds, get_language()),
        )
        for reason, (start, end) in zip(reasons, pairwise(positions), strict=True)
    )
    # On a long axis the labels would run into each other.
    ticks = TICKS if scale > 8 else TICKS[::2]
    overlap = Overlap(
        explanation.overlap_effect, result > last, x(min(last, result)), f"{abs(result - last) * scale:.1f}%"
    )
    return Waterfall(
        prior=Tick(x(positions[0]), percent(explanation.prior)),
        steps=tuple(steps),
        result=Tick(x(result), percent(explanation.result)),
        ticks=tuple(Tick(x(_log_odds(tick)), percent(tick)) for tick in ticks if low <= _log_odds(tick) <= high),
        overlap=overlap if overlap.effect else None,
        name=name,
    )


def _log_odds(probability: float) -> float:
    # An admin's rule may make an outcome certain, and the axis must stay finite.
    bounded = min(max(probability, 1e-12), 1 - 1e-12)
    return math.log(bounded / (1 - bounded))


@lru_cache(maxsize=2048)
def _rules(grounds: tuple[Ground, ...], language: str) -> str:
    """Render the rules behind a reason. They are most of an answer's text and the same for every patient."""
    own = [ground for ground in grounds if not ground.links_findings]
    linking = [ground for ground in grounds if ground.links_findings]
    shown, folded = (own, linking) if own else (linking, [])
    return render_to_string("calculator/_rules.html", {"shown": shown, "folded": folded})
