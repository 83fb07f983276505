"""The advice as JSON. The command, tables, the archive and the API's schema all take their members from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Member:
    """One key of a JSON object, and how its value is taken from the source."""

    name: str
    kind: Any
    """Its type in JSON, as an annotation."""
    value: Callable[[Any], Any]
    description: str | None = None
    default: Any = ...
    """The value to assume in advice that an earlier release stored without this key. `...` if it was always there."""


def record(members: Iterable[Member], source: Any) -> dict[str, Any]:
    return {member.name: member.value(source) for member in members}


def _name(named: Any) -> str | None:
    return named.name if named else None


FIGURES = (
    Member(
        "probabilities",
        dict[str, float] | None,
        lambda figures: dict(figures.probabilities) or None,
        "By outcome, from 0 to 1. Null where no figure is given.",
    ),
    Member("appendicitis", float | None, lambda figures: figures.appendicitis, "Inflamed or perforated."),
    Member(
        "expected_costs",
        dict[str, float] | None,
        lambda figures: dict(figures.expected_costs) or None,
        "By action, withheld ones included.",
    ),
)
"""These members are read from `Figures`."""

VERDICT = (
    Member("recommendation", str | None, lambda verdict: _name(verdict.action), "Null without findings."),
    Member("next_test", str | None, lambda verdict: _name(verdict.test), "The test to begin with.", None),
    Member(
        "to_examine",
        list[str],
        lambda verdict: [finding.name for finding in verdict.to_examine],
        "Where the next test is the examination: the findings to enter.",
        [],
    ),
    Member("stage", str | None, lambda verdict: verdict.stage, "The stage of the pathway that gave the advice.", None),
    Member(
        "cautions",
        list[str],
        lambda verdict: [caution.full_text for caution in verdict.cautions],
        "Show them with the recommendation.",
    ),
    Member(
        "urgent",
        bool,
        lambda verdict: any(caution.urgent for caution in verdict.cautions),
        "A caution comes before any calculation.",
    ),
    Member(
        "withheld", list[str], lambda verdict: list(verdict.withheld), "The actions that a guard took off the list."
    ),
    Member(
        "assumed",
        dict[str, str],
        lambda verdict: dict(verdict.assumed),
        "Rare findings that were not entered, with the value that the advice takes for granted.",
        {},
    ),
    Member(
        "options",
        list[str],
        lambda verdict: [guard.text for guard in verdict.options],
        "Options to discuss, such as antibiotics first.",
        [],
    ),
    Member(
        "treatment",
        list[str],
        lambda verdict: [guard.text for guard in verdict.treatment],
        "What the advised treatment consists of, in sentences.",
        [],
    ),
)
"""These members are read from a `Verdict`."""

OTHER_CAUSES = (
    Member(
        "differential",
        list[dict[str, str]],
        lambda verdict: [candidate.to_json() for candidate in verdict.differential],
        "The likeliest other diseases, in their order, each with its name, label and check.",
        [],
    ),
    Member(
        "must_not_miss",
        list[dict[str, str]],
        lambda verdict: [entry.to_json() for entry in verdict.must_not_miss],
        "The dangerous causes that are not in the differential, each with its name, label and check.",
        [],
    ),
)
"""These are read from a `Verdict` too. They stand apart since a table words them apart from the rest of it."""

TERMS = (
    Member("cost_matrix", str, lambda advice: advice.costs, "The name of the cost matrix that was used."),
    Member(
        "prior",
        float | None,
        lambda advice: advice.prior.prevalence,
        "The probability of appendicitis that the answer started from.",
        None,
    ),
    Member(
        "setting", str | None, lambda advice: advice.prior.name or None, "The name of that prior, if it has one.", None
    ),
    Member("unavailable", list[str], lambda advice: list(advice.unavailable), "The tests that could not be had.", []),
    Member("knowledge", str, lambda advice: advice.version, "The version that answered."),
)
"""These members are read from `Advice` or `CaseAdvice`."""

UNCERTAINTY = (
    Member(
        "intervals",
        dict[str, list[float]],
        lambda advice: {
            name: list(ends) for name, ends in {**advice.intervals, "appendicitis": advice.interval}.items()
        },
        "Sampling uncertainty, by outcome and for appendicitis.",
        {},
    ),
    Member(
        "close_call",
        bool,
        lambda advice: advice.close_call,
        "Within that uncertainty, the advice could be of another kind.",
        False,
    ),
    Member(
        "alternatives",
        list[str],
        lambda advice: [action.name for action in advice.alternatives],
        "What it could then be.",
        [],
    ),
)
"""These members are read from `Advice` that has an interval."""

NOTE = (Member("note", str, lambda briefing: briefing.note, "A short text for the patient's notes."),)


def _explanations(briefing: Any) -> dict[str, Any] | None:
    if not (briefing.explanation and briefing.perforation):
        return None
    complication = briefing.advice.catalogue.complication
    return {"appendicitis": briefing.explanation.to_json(), complication: briefing.perforation.to_json()}


EXPLANATION = (
    Member(
        "test_costs",
        dict[str, float],
        lambda briefing: {test.name: amount for test, amount in briefing.advice.test_costs},
        "By test, its expected cost with all that would follow it.",
    ),
    Member(
        "plan",
        list[dict[str, Any]] | None,
        lambda briefing: briefing.outlook.plan and [result.to_json() for result in briefing.outlook.plan.results],
        "Each result of the next test, and what it would lead to.",
    ),
    Member(
        "explanation",
        dict[str, Any] | None,
        _explanations,
        "Each finding's step from the prior to the result, in log odds.",
    ),
    Member(
        "rules",
        dict[str, Any],
        lambda briefing: {
            each.finding.name: [ground.to_json() for ground in each.grounds] for each in briefing.reasons
        },
        "By finding, the rules behind its step.",
    ),
    Member(
        "differential_reasons",
        dict[str, list[str]],
        lambda briefing: {each.name: list(each.reasons) for each in briefing.advice.verdict.differential},
        "By disease of the differential, the findings that speak most for it.",
    ),
    Member(
        "next_examinations",
        list[dict[str, Any]],
        lambda briefing: [examination.to_json() for examination in briefing.next_examinations],
        "What is worth examining next.",
    ),
    Member(
        "unasked",
        list[str],
        lambda briefing: [finding.name for finding in briefing.outlook.unasked],
        "Findings that are not entered and could change the advice by a guard.",
    ),
    Member(
        "scores",
        dict[str, Any],
        lambda briefing: {score.name: score.to_json() for score in briefing.scores},
        "The clinical scores.",
    ),
    Member(
        "rarity",
        dict[str, Any] | None,
        lambda briefing: briefing.rarity and briefing.rarity.to_json(),
        "How unusual these findings are to the model.",
    ),
)
"""These members, and that of `NOTE`, are read from a `Briefing`."""
