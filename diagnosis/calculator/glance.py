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
from knowledge.clinical.explanation.contributions import Explanation, Reason
from knowledge.clinical.explanation.next_tests import RARE
from knowledge.clinical.pathway.verdicts import Caution, Verdict
from knowledge.wording import percent

MOST_WORDS = 100
SETTLED = 0.99
"""From this probability, no further sign is suggested on the card."""
_TAG = re.compile(r"<[^>]*>")


@dataclass(frozen=True)
class Glance:
    """The parts of the card that can move to the details when it has too many words.

    The alarms, the advice and its figure are not among them, since they always stand on the card.
    """

    description: str
    cautions: tuple[str, ...]
    against_home: tuple[str, ...]
    """Those of the cautions that only say why the patient cannot go home, or why a finding is waited for."""
    close_call: str
    unusual: str
    """The warning that the findings are rare, if they are."""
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
    """The finding that is best examined next."""
    limits_shown: int = 1
    folded_cautions: tuple[str, ...] = ()
    """The texts that have moved from the card to the details."""

    @property
    def shown_limits(self) -> tuple[str, ...]:
        return self.limits[: self.limits_shown]

    @property
    def folded_limits(self) -> tuple[str, ...]:
        return self.limits[self.limits_shown :]

    def ever_shorter(self) -> Iterator["Glance"]:
        """Yield this card, then each without one more part. All that is left out stands among the details."""
        first_against_home, more_against_home = self.against_home[:1], self.against_home[1:]
        instructions = [text for text in self.cautions if text not in self.against_home]
        # A cut is either new values for some fields, or a text to move to the details. The least needed goes first.
        cuts: list[dict[str, Any] | str] = [
            {"suggested": None},
            {"plan": ()},
            {"reasons": self.reasons[:1]},
            {"limits_shown": 0},
            {"reasons": ()},
            # One reason to keep the patient says as much as five, so the others go before any instruction does.
            *reversed(more_against_home),
            self.unusual,
            self.close_call,
            *first_against_home,
            {"dangers": ()},
            *reversed(instructions),
            self.description,
        ]
        card = self
        yield card
        for cut in cuts:
            shorter = card._folding(cut) if isinstance(cut, str) else replace(card, **cut)
            if shorter != card:
                yield shorter
            card = shorter

    def _folding(self, text: str) -> "Glance":
        """Return the card with this text moved from the card to the details."""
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
    """Return the card with all of its parts."""
    verdict, layout, rarity = briefing.advice.verdict, briefing.layout, briefing.rarity
    cautions, against_home, limits = _sorted_cautions(base, verdict)
    dangers = [each.label for each in verdict.differential if each.dangerous]
    dangers += [each.label for each in verdict.must_not_miss]
    reasons, low_prior = _reasons(briefing.explanation) if layout.routine and briefing.explanation else ((), "")
    return Glance(
        description=layout.description,
        cautions=tuple(cautions),
        against_home=tuple(against_home),
        close_call=layout.close_call_text,
        unusual=rarity.text if layout.routine and rarity else "",
        dangers=tuple(dangers),
        limits=tuple(limits),
        reasons=reasons,
        low_prior=low_prior,
        plan=_plan(base, briefing),
        suggested=_suggested(briefing),
    )


def _reasons(explanation: Explanation) -> tuple[tuple[Reason, ...], str]:
    """Return the main reasons. If they all speak for a figure that is low, the prior takes the place of the third."""
    reasons = explanation.main_reasons
    if explanation.low and all(reason.direction > 0 for reason in reasons):
        return reasons[:2], percent(explanation.prior)
    return reasons, ""


def _sorted_cautions(base: KnowledgeBase, verdict: Verdict) -> tuple[list[str], list[str], list[str]]:
    """Return the texts for a `Glance`'s `cautions`, `against_home` and `limits`. Alarms are in none of them."""
    # The card links to these findings, so a caution need not list them again.
    linked = {finding.name for finding in verdict.to_examine} | set(verdict.test.reveals if verdict.test else ())
    cautions, against_home, limits = [], [], []
    for caution in verdict.cautions:
        if caution.urgent:
            continue
        all_linked = all(finding.name in linked for finding in caution.missing)
        text = caution.text if all_linked else caution.full_text
        withheld = _kinds_withheld(base, caution) if verdict.action else None
        if withheld is None:
            cautions.append(text)
        elif HOME in withheld:
            cautions.append(text)
            against_home.append(text)
        else:
            limits.append(text)
    return cautions, against_home, limits


def _kinds_withheld(base: KnowledgeBase, caution: Caution) -> set[str] | None:
    """Return the kinds of disposition that the caution withholds, or None if it also tells the physician what to do."""
    guard = next((guard for guard in base.guards if guard.name == caution.name), None)
    if guard is None or guard.advises or guard.no_figure or not guard.withholds:
        return None
    comments_on_an_action = any(not name.startswith(TEST) for name in guard.when_advised)
    if comments_on_an_action:
        return None
    return {base.catalogue.kinds[action.name] for action in base.catalogue.actions_in(guard.withholds)}


def _plan(base: KnowledgeBase, briefing: Briefing) -> tuple[tuple[str, str], ...]:
    """Return pairs of the advised test's results and the step that follows them."""
    if briefing.outlook.plan is None:
        return ()
    # “Further work-up: CT” is shortened to “CT”.
    prefix = f"{base.catalogue.action(base.workup_action).label}: " if base.workup_action else ""
    results_by_step: dict[str, list[str]] = {}
    for result in briefing.outlook.plan.results:
        results_by_step.setdefault(result.step_text.removeprefix(prefix), []).append(result.label)
    # Where every result leads to the same step, the test changes nothing that the card could name.
    if len(results_by_step) < 2:
        return ()
    return tuple((" / ".join(results), step) for step, results in results_by_step.items())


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
