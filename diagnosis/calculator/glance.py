"""The card above the details: what to do, how soon, why, and what would change it, in at most 100 words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.template.loader import render_to_string

from knowledge.base.catalogue import HOME, Finding
from knowledge.base.guards import TEST
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.explanation.contributions import Reason
from knowledge.clinical.explanation.next_tests import RARE
from knowledge.clinical.pathway.verdicts import Caution
from knowledge.wording import percent

MOST_WORDS = 100
SETTLED = 0.99
"""From this probability, no further sign is suggested on the card."""
_TAG = re.compile(r"<[^>]*>")


@dataclass(frozen=True)
class Glance:
    """The alarms, the advice and its figure always stand on the card. The rest gives way to the limit on words."""

    description: str
    cautions: tuple[str, ...]
    bars: tuple[str, ...]
    """Those of the cautions that only say why the patient cannot go home, or why a finding is waited for."""
    close_call: str
    unusual: str
    dangers: tuple[str, ...]
    """The labels of the diseases that must not be missed."""
    limits: tuple[str, ...]
    """Why an operation, a scan or observation is not advised. The first is the reason for the advice."""
    reasons: tuple[Reason, ...]
    low_prior: str
    """The prior, where it is all that makes a low figure low."""
    plan: tuple[tuple[str, str], ...]
    """The results of the advised test, joined by the advice that they lead to."""
    suggested: Finding | None
    limits_shown: int = 1
    folded_cautions: tuple[str, ...] = ()

    @property
    def shown_limits(self) -> tuple[str, ...]:
        return self.limits[: self.limits_shown]

    @property
    def folded_limits(self) -> tuple[str, ...]:
        return self.limits[self.limits_shown :]

    def ever_shorter(self) -> Iterator["Glance"]:
        """Yield this card, then each without one more part. All that is left out stands among the details."""
        shorter = self
        yield shorter
        cuts: list[dict[str, Any]] = [{"suggested": None}, {"plan": ()}, {"reasons": self.reasons[:1]}]
        cuts += [{"limits_shown": 0}, {"reasons": ()}]
        # One reason to keep the patient says as much as five, so the others go before any instruction does.
        texts = [*self.bars[:0:-1], self.unusual, self.close_call, *self.bars[:1]]
        instructions = [text for text in reversed(self.cautions) if text not in self.bars]
        steps: list[dict[str, Any] | str] = [*cuts, *texts, {"dangers": ()}, *instructions, self.description]
        for cut in steps:
            before, shorter = shorter, shorter._folding(cut) if isinstance(cut, str) else replace(shorter, **cut)
            if shorter != before:
                yield shorter

    def _folding(self, text: str) -> "Glance":
        """Return it with this text moved from the card to the details."""
        if not text:
            return self
        emptied: dict[str, Any] = {
            name: "" for name in ("description", "close_call", "unusual") if getattr(self, name) == text
        }
        cautions = tuple(each for each in self.cautions if each != text)
        return replace(self, cautions=cautions, folded_cautions=(text, *self.folded_cautions), **emptied)


def card_context(base: KnowledgeBase, briefing: Briefing, context: dict[str, Any]) -> dict[str, Any]:
    """Return the fullest card that is short enough, or else the shortest, as `glance` and as the HTML `card`."""
    context = {**context, "advice": briefing.advice, "layout": briefing.layout}
    for glance in _glance(base, briefing).ever_shorter():
        card = render_to_string("calculator/_card.html", {**context, "glance": glance})
        if count_words(card) <= MOST_WORDS:
            break
    return {"glance": glance, "card": card}


def count_words(html: str) -> int:
    """The HTML must come from a template, in which every angle bracket that is text has been escaped."""
    words = _TAG.sub(" ", html).split()
    return sum(any(map(str.isalnum, word)) for word in words)


def _glance(base: KnowledgeBase, briefing: Briefing) -> Glance:
    verdict, explanation = briefing.advice.verdict, briefing.explanation if briefing.layout.routine else None
    # The card links to these, so a caution need not list them again.
    linked = {*(finding.name for finding in verdict.to_examine), *(verdict.test.reveals if verdict.test else ())}
    cautions: list[str] = []
    bars: list[str] = []
    limits: list[str] = []
    for caution in verdict.cautions:
        if not caution.urgent:
            text = caution.text if {finding.name for finding in caution.missing} <= linked else caution.full_text
            barred = _kinds_barred(base, caution) if verdict.action else None
            (cautions if barred is None or HOME in barred else limits).append(text)
            if barred and HOME in barred:
                bars.append(text)
    dangers = [each.label for each in verdict.differential if each.dangerous]
    dangers += [each.label for each in verdict.must_not_miss]
    unexplained = explanation and explanation.low and all(each.direction > 0 for each in explanation.main_reasons)
    layout, rarity = briefing.layout, briefing.rarity
    return Glance(
        layout.description,
        tuple(cautions),
        tuple(bars),
        layout.close_call_text,
        rarity.text if layout.routine and rarity and rarity.unusual else "",
        tuple(dangers),
        tuple(limits),
        explanation.main_reasons[: 2 if unexplained else None] if explanation else (),
        percent(explanation.prior) if explanation and unexplained else "",
        _plan(base, briefing),
        _suggested(briefing),
    )


def _kinds_barred(base: KnowledgeBase, caution: Caution) -> set[str] | None:
    """Return the kinds of action that it rules out, or None if it also tells the physician what to do."""
    guard = next((guard for guard in base.guards if guard.name == caution.name), None)
    if guard is None or guard.advises or guard.no_figure or not guard.withholds:
        return None
    if any(not name.startswith(TEST) for name in guard.when_advised):
        return None
    return {base.catalogue.kinds[action.name] for action in base.catalogue.actions_in(guard.withholds)}


def _plan(base: KnowledgeBase, briefing: Briefing) -> tuple[tuple[str, str], ...]:
    workup = f"{base.catalogue.action(base.workup_action).label}: " if base.workup_action else ""
    labels: dict[str, list[str]] = {}
    for result in briefing.outlook.plan.results if briefing.outlook.plan else ():
        labels.setdefault(result.step_text.removeprefix(workup), []).append(result.label)
    # Where every result leads to the same step, the test changes nothing that the card could name.
    return tuple((" / ".join(results), advice) for advice, results in labels.items()) if len(labels) > 1 else ()


def _suggested(briefing: Briefing) -> Finding | None:
    advice = briefing.advice
    if advice.next_test:
        return None
    in_doubt = (advice.appendicitis or 0) < SETTLED
    worthwhile = (
        each.finding
        for each in briefing.outlook.examinations
        if each.required or (in_doubt and each.chance_of_change >= RARE)
    )
    return next(worthwhile, None)
