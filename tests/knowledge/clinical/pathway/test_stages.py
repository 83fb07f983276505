"""How stages, blanks and ranges combine, on a pathway of a few guards."""

from dataclasses import replace

import pytest

from knowledge.base.criteria import Condition
from knowledge.base.guards import LAST_STAGE, Guard, Stage
from knowledge.base.knowledge_base import UnknownTest
from knowledge.base.validation import InvalidKnowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.checks.stage_conflicts import stage_conflicts
from tests.knowledge.clinical.small import CORE, fixed_knowledge, read, small_base

WELL, ILL = (0.001, 0.0001, 0.9979, 0.001), (0.9, 0.05, 0.04, 0.01)
FEVER, COLD = Condition("temperature", "from", 39), Condition("temperature", "below", 39)
HIGH_CRP, NO_CRP = Condition("crp", "from", 50), Condition("crp", "missing")


def guard(name, stage, *conditions, **effects):
    return Guard(name, {"en": f"{name}."}, stage, all_of=conditions, **effects)


def knowledge_with(*guards, probabilities=WELL, **first):
    stages = (Stage("first", {"en": "First"}, **first), Stage("second", {"en": "Second"}), LAST_STAGE)
    return fixed_knowledge(probabilities, replace(small_base(), stages=stages, guards=guards))


def advised(knowledge, unavailable=(), **changes):
    advice = advise(knowledge, read({**CORE, "temperature": "39.5", "crp": "80", **changes}), unavailable=unavailable)
    return advice.recommendation, advice.next_test, [caution.name for caution in advice.cautions]


OPERATE, REFER = (
    guard("operate", "first", FEVER, advises="operation"),
    guard("refer", "second", HIGH_CRP, advises="specialist_review"),
)


@pytest.mark.parametrize("guards", [(OPERATE, REFER), (REFER, OPERATE)])
def test_the_first_stage_wins_in_any_order_of_the_file_and_only_it_speaks(guards):
    assert advised(knowledge_with(*guards)) == ("operation", None, ["operate"])
    assert advised(knowledge_with(*guards), temperature="37") == ("specialist_review", None, ["refer"])


@pytest.mark.parametrize(
    ("stage", "yields", "stands"), [("weighed", False, True), ("weighed", True, False), ("first", False, False)]
)
def test_a_later_stage_withholds_an_earlier_ones_advice_only_if_that_yields(stage, yields, stands):
    knowledge = knowledge_with(OPERATE, REFER, guard("bar", stage, HIGH_CRP, withholds=("operate",)), yields=yields)
    assert advised(knowledge)[0] == ("operation" if stands else "specialist_review")
    assert ("bar" in advised(knowledge)[2]) != stands


def test_any_stage_can_withhold_going_home():
    home = guard("home", "first", FEVER, advises="outpatient_observation")
    knowledge = knowledge_with(home, guard("bar", "weighed", HIGH_CRP, withholds=("home",)))
    assert (advised(knowledge, crp="5")[0], advised(knowledge)[0]) == (
        "outpatient_observation",
        "inpatient_observation",
    )


@pytest.mark.parametrize("precedence", [("operation", "specialist_review"), ("specialist_review", "operation")])
def test_within_a_stage_its_precedence_decides(precedence):
    knowledge = knowledge_with(OPERATE, replace(REFER, stage="first"), precedence=precedence)
    assert (advised(knowledge)[0], stage_conflicts(knowledge)) == (precedence[0], ())


def test_two_guards_that_can_differ_for_one_patient_are_a_conflict_unless_they_exclude_each_other():
    (conflict,) = stage_conflicts(knowledge_with(OPERATE, replace(REFER, stage="first")))
    assert [
        (cell.finding.name, cell.low >= {"temperature": 39, "crp": 50}[cell.finding.name]) for cell in conflict.patient
    ] == [
        ("temperature", True),
        ("crp", True),
    ]
    assert stage_conflicts(knowledge_with(OPERATE, replace(REFER, stage="first", all_of=(COLD, HIGH_CRP)))) == ()


def test_a_guard_of_the_last_stage_cannot_set_the_advice():
    with pytest.raises(InvalidKnowledge, match="needs an earlier stage"):
        replace(OPERATE, stage="weighed")


def test_a_blank_withholds_what_depends_on_it_and_nothing_else():
    blank = guard("blank", "weighed", NO_CRP, withholds=("home",), tests=("examination",))
    advice = advise(knowledge_with(blank), read(CORE))
    assert (advice.recommendation, advice.next_test) == ("further_workup", "examination")
    assert (advice.to_json()["to_examine"], advice.to_json()["cautions"]) == (["crp"], ["blank. Not entered: CRP."])
    assert advised(knowledge_with(blank, probabilities=ILL), crp="") == ("operation", None, [])


def test_a_range_that_reaches_a_guard_withholds_and_asks_but_claims_nothing():
    knowledge = knowledge_with(replace(REFER, withholds=("home",)))
    assert advised(knowledge, crp=">10") == ("further_workup", "examination", ["range"])
    assert advised(knowledge, crp=">60") == ("specialist_review", None, ["refer"])
    assert advised(knowledge, crp="<50") == ("outpatient_observation", None, [])


def test_a_guard_goes_on_to_the_next_test_that_can_be_had_and_then_to_its_fallback():
    scan = guard("scan", "first", FEVER, advises="further_workup", tests=("mri", "ct"), otherwise="specialist_review")
    assert advised(knowledge_with(scan)) == ("further_workup", "mri", ["scan"])
    assert advised(knowledge_with(scan), ["mri"]) == ("further_workup", "ct", ["scan", "unavailable"])
    assert advised(knowledge_with(scan), ["MRI", "ct"])[:2] == ("specialist_review", None)
    assert advised(knowledge_with(replace(scan, otherwise=None)), ["mri", "ct"])[0] == "outpatient_observation"


@pytest.mark.parametrize("name", ["mrt", "examination"])
def test_only_a_test_that_exists_can_be_unavailable(name):
    with pytest.raises(UnknownTest, match="There are: blood_count"):
        advised(knowledge_with(), [name])


def test_where_everything_is_withheld_the_last_resort_is_advised_or_without_one_nothing():
    knowledge = knowledge_with(guard("all", "weighed", FEVER, withholds=("home", "stay", "operate")))
    assert advised(knowledge) == ("specialist_review", None, ["all"])
    without = replace(knowledge, base=replace(knowledge.base, last_resort=None))
    assert advised(without) == (None, None, ["nothing_left", "all"])


def test_an_operation_never_wins_because_all_else_is_withheld():
    knowledge = knowledge_with(guard("most", "weighed", FEVER, withholds=("home", "stay")))
    assert advised(knowledge)[0] == "specialist_review"
