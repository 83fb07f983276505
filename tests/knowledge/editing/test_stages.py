"""Stages, laws and the fields of guards and tests, through edits, differences, merges and the pages."""

from dataclasses import fields, replace

import pytest

from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Action
from knowledge.base.criteria import Condition, Situation
from knowledge.base.files import fingerprint
from knowledge.base.guards import Guard, Stage
from knowledge.base.laws import Clause, Law
from knowledge.changes import edits, pathway_edits
from knowledge.changes.diff import difference
from knowledge.changes.merge import merge
from knowledge.changes.parts import Key, assemble, split
from knowledge.clinical.checks import law_search
from knowledge.editing.forms.guards import GuardForm
from knowledge.editing.rebase import Sides
from knowledge.editing.upgrade import carried_over
from knowledge.errors import InputError
from tests.knowledge.editing.desk import saved_untouched, words

BASE = shipped_base()
RECTAL_PAIN = Condition("rectal_pain", "is", "yes")
OWN = Guard("own", {"en": "Own."}, all_of=(Condition("age", "below", 9),))
TRIAGE = Stage("triage", {"en": "Triage"})


def with_own(base=BASE, **changed):
    return edits.put_guard(base, replace(OWN, **changed))


def stages_of(base):
    return [stage.name for stage in base.stages]


def lines_of(old, new):
    return " | ".join(line for change in difference(old, new) for line in change.after)


def test_the_parts_hold_all_of_a_base():
    assert assemble(split(BASE)) == replace(BASE, rules=tuple(replace(rule, line=None) for rule in BASE.rules))


CHANGES_OF_A_GUARD = {
    "texts": ({"texts": {"en": "Other."}}, "Other."),
    "stage": ({"stage": "shown"}, "Stage: Shown"),
    "all_of": ({"all_of": (Condition("age", "below", 9, by_range=True),)}, "range that reaches the limit: Age"),
    "any_of": ({"any_of": (Condition("ct", "unobtainable"),)}, "no test for CT"),
    "when": ({"when": ("under_18",)}, "When: “Under 18” and"),
    "any_when": ({"any_when": ("under_10", "under_12")}, "And when: “Under 10” or “Under 12”"),
    "unless": ({"unless": ("under_10",)}, "Unless: “Under 10”"),
    "when_advised": ({"when_advised": ("test:mri",)}, "only with: MRI"),
    "withholds": ({"withholds": ("test:mri",)}, "Withholds: MRI"),
    "advises": ({"stage": "shown", "advises": "operation"}, "Advises: Operation"),
    "tests": ({"withholds": ("home",), "tests": ("mri", "ultrasound")}, "withholds, for: MRI, else Ultrasound"),
    "otherwise": (
        {"stage": "shown", "advises": "further_workup", "tests": ("mri",), "otherwise": "operation"},
        "can be done: Operation",
    ),
    "no_figure": ({"no_figure": True}, "no figure"),
    "urgent": ({"urgent": True}, "urgent"),
    "option": ({"option": True}, "option"),
    "treatment": ({"treatment": True}, "line of the treatment"),
    "assumes": ({"assumes": {"rectal_pain": "no"}}, "Assumes: "),
    "discounts": ({"discounts": {"ct": ("normal", "other_disease")}}, "Counts for less: CT"),
    "doubt": ({"discounts": {"ct": ("normal",)}, "doubt": 0.25}, "Doubt: 25%"),
    "risk_from": ({"risk_from": 0.4}, "40–100%"),
    "risk_below": ({"risk_below": 0.4}, "0–40%"),
    "unconfirmed": ({"unconfirmed": True}, "not confirmed"),
}


@pytest.mark.parametrize("field", [field.name for field in fields(Guard) if field.name != "name"])
def test_each_field_of_a_guard_is_shown_merged_and_kept_by_its_form(field):
    changed, shown = CHANGES_OF_A_GUARD[field]
    old, new = with_own(), with_own(**changed)
    assert shown in lines_of(old, new)
    assert merge(old, new, replace(old, last_resort=None)).base.guards == new.guards
    assert saved_untouched(GuardForm, new, new.guard("own")) == new


def test_both_sides_alternatives_are_never_mixed():
    old, ours, theirs = with_own(), with_own(any_when=("under_10",)), with_own(any_of=(RECTAL_PAIN,))
    merged = merge(old, ours, theirs)
    assert (merged.collisions, merged.base.guards) == ((Key("guard", "own"),), ours.guards)


def test_a_new_order_of_the_stages_is_shown_and_survives_the_other_sides_changes():
    moved = pathway_edits.put_stage(BASE, BASE.stages[2], before="shown")
    assert "Unstable › Cannot wait › Shown" in lines_of(BASE, moved)
    other = replace(pathway_edits.put_stage(BASE, TRIAGE, before="unstable"), guards=BASE.guards[::-1])
    for sides in ((moved, other), (other, moved)):
        assert stages_of(merge(BASE, *sides).base) == ["triage", *stages_of(moved)]


def test_a_stage_or_situation_that_one_side_deleted_comes_back_for_the_other_sides_guard():
    spare = Situation("spare", {"en": "Spare"}, all_of=(RECTAL_PAIN,))
    old = pathway_edits.put_named(pathway_edits.put_stage(BASE, TRIAGE, "shown"), "situations", spare)
    using = with_own(old, stage="triage", when=("spare",))
    for sides in ((using, BASE), (BASE, using)):
        assert fingerprint(merge(old, *sides).base) == fingerprint(using)


def test_a_merged_situation_comes_after_those_that_it_builds_on():
    one, two = (Situation(name, {"en": name}, all_of=(RECTAL_PAIN,)) for name in ("one", "two"))
    old, ours, theirs = (
        replace(BASE, situations=(*BASE.situations, *own))
        for own in ((one, two), (one, replace(two, when=("one",))), (two, one))
    )
    assert merge(old, ours, theirs).base.situations == ours.situations


@pytest.mark.parametrize(
    ("base", "delete", "name"),
    [
        (with_own(assumes={"rectal_pain": "no"}), edits.delete_finding, "rectal_pain"),
        (with_own(discounts={"rectal_pain": ("no",)}), edits.delete_finding, "rectal_pain"),
        (with_own(withholds=("test:repeat_ultrasound",)), pathway_edits.delete_test, "repeat_ultrasound"),
        (with_own(any_when=("under_10",)), pathway_edits.delete_situation, "under_10"),
        (with_own(stage="shown"), pathway_edits.delete_stage, "shown"),
    ],
)
def test_what_a_guard_names_is_not_deleted(base, delete, name):
    with pytest.raises(InputError, match="“Own"):
        delete(base, name)


def test_an_action_leaves_stages_and_laws_but_not_a_fallback_or_the_last_resort():
    transfer, row = Action("transfer", {"en": "Transfer"}, "stay"), BASE.cost_matrix().costs["further_workup"]
    base = pathway_edits.put_action(BASE, transfer, row)
    fallback = with_own(base, stage="shown", advises="further_workup", tests=("mri",), otherwise="transfer")
    for using, user in ((fallback, "Own."), (replace(base, last_resort="transfer"), "Last resort")):
        with pytest.raises(InputError, match=user):
            pathway_edits.delete_action(using, "transfer")
    law = Law("own", {"en": "Own"}, {"en": "Own."}, clauses=(Clause(forbids=("transfer", "home")),))
    base = pathway_edits.put_stage(base, replace(TRIAGE, precedence=("transfer", "mri")), "shown")
    left = pathway_edits.delete_action(replace(base, laws=replace(base.laws, laws=(law,))), "transfer")
    assert (left.stages[1].precedence, left.laws.laws[0].clauses) == (("mri",), (Clause(forbids=("home",)),))


def test_a_deleted_finding_leaves_the_laws_and_the_difference_says_so():
    law = Law("own", {"en": "Own"}, {"en": "Own."}, clauses=(Clause(all_of=(RECTAL_PAIN,), forbids=("home",)),))
    base = replace(BASE, laws=replace(BASE.laws, laws=(law,)))
    left = edits.delete_finding(base, "rectal_pain")
    (change,) = (change for change in difference(base, left) if change.kind == "Law")
    assert (left.laws.laws[0].clauses, "Must not be advised: Observe at home" in change.before[0]) == ((), True)


def test_a_shipped_guard_whose_test_the_site_deleted_falls_back_as_without_it():
    crp = replace(BASE.test("blood_count"), name="crp", reveals=("crp",))
    old = pathway_edits.put_named(BASE, "tests", crp)
    asking = with_own(old, stage="shown", advises="further_workup", tests=("crp",), otherwise="operation")
    shipped = pathway_edits.put_stage(asking, replace(TRIAGE, precedence=("crp", "mri")), "shown")
    base, left_out, _adapt = carried_over(Sides(old, BASE, shipped), ())
    assert (base.guard("own"), left_out) == (replace(OWN, stage="shown", advises="operation"), [])
    assert base.stages[1].precedence == ("mri",)


def test_a_stage_is_added_given_a_guard_moved_and_deleted_on_pages(desk):
    desk.save("part_form", "kind=stage", label_en="Triage", before="shown", precedence=["mri", "", "operation"])
    typed = {"text_en": "Get an MRI.", "any_when": ["under_10", "under_12"], "advises": "further_workup"}
    assert "needs an earlier stage" in words(desk.submit("guard_form", **typed))
    desk.save("guard_form", "stage=triage", **typed, tests=["mri", "ultrasound"], otherwise="specialist_review")
    desk.save("part_form", "kind=stage&name=triage", label_en="Sorting", before="weighed", yields="on")
    guard = desk.base.guard("get_an_mri")
    assert (guard.stage, guard.tests, guard.otherwise) == ("triage", ("mri", "ultrasound"), "specialist_review")
    assert desk.base.stages[-2] == Stage("triage", {"en": "Sorting"}, precedence=("mri", "operation"), yields=True)
    found = {stage.name: rows for stage, _lines, rows in desk.browse("guards", q="GET mri else").context["stages"]}
    assert ([each for each, _lines in found["triage"]], found["unstable"]) == ([guard], [])
    assert "while these use it: “Get an MRI.”" in words(desk.press("part_change", do="delete_stage:triage"))
    assert "cannot be deleted" in words(desk.press("part_change", do="delete_stage:weighed"))
    for do in ("delete_guard:get_an_mri", "delete_stage:triage"):
        desk.press("part_change", do=do)
    assert fingerprint(desk.base) == fingerprint(BASE)


def test_a_colleagues_new_order_of_tests_is_not_overwritten_by_an_open_form(desk, beside):
    query = "name=imaging_in_pregnancy"
    opened = desk.open("guard_form", query)
    beside.save("guard_form", query, tests=["mri", "ultrasound"])
    desk.client.post(desk.url("guard_form", query), opened | {"text_en": "Scan her."})
    guard = desk.base.guard("imaging_in_pregnancy")
    assert (guard.text, guard.tests) == ("Scan her.", ("mri", "ultrasound"))


def test_hours_delay_and_the_last_resort_are_set_on_pages(desk):
    assert "two different times" in words(desk.submit("part_form", "kind=test&name=mri", **{"open-from": "07:30"}))
    desk.save("part_form", "kind=test&name=mri", hours="4,5", **{"open-from": "07:30", "open-until": "00:00"})
    desk.save("costs_form", "name=standard", **{"delay-perforated": "555"})
    desk.save("part_form", "kind=last_resort", action="urgent_review")
    base = desk.base
    assert base.test("mri") == replace(BASE.test("mri"), hours=4.5, open_hours=(7.5, 0))
    assert base.cost_matrix().delay == {**BASE.cost_matrix().delay, "perforated": 555}
    for line in ("Available: 07:30–00:00", "result: 4.5", "complicated: 555", "Urgent surgical review"):
        assert line in lines_of(BASE, base)


def test_a_broken_law_is_shown_with_its_smallest_patient(desk, monkeypatch):
    monkeypatch.setattr(law_search, "PATIENTS", 200)
    desk.save("guard_form", "name=appendicitis_seen", advises="inpatient_observation")
    for page in (desk.review(), desk.browse("laws")):
        smallest = words(page).partition("What is shown is treated")[2].partition("The smallest: ")[2].partition(". ")
        assert smallest[0].startswith(("CT", "MRI"))
        assert ";" not in smallest[0]
        assert "the advice is: Observe in hospital" in smallest[2][:150]
