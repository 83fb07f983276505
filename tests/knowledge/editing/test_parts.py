import io
import json
from dataclasses import replace

import pytest
from django import forms
from django.utils import translation

from knowledge import versions
from knowledge.base.criteria import Condition
from knowledge.changes.parts import NAMED, Key, of_kind, split
from knowledge.changes.reconcile import without_unusable
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.editing import drafts
from knowledge.editing.forms.fields import read_number, typed_number
from knowledge.editing.forms.findings import read_edges
from knowledge.synopsis.thresholds import Thresholds
from knowledge.tables import read_table
from lexmed.cli import main
from tests.knowledge.editing.desk import INFLAMED, words
from tests.support.archive import MILD

LACTATE = {"label_en": "Lactate", "section": "laboratory", "unit": "mmol/L", "minimum": "0", "maximum": "30"}


def advice_for(**typed):
    knowledge = versions.live()
    return advise(knowledge, read_findings(knowledge.catalogue, typed))


def drop_all_that_asks_about(desk, finding):
    base = desk.base
    parts = split(base)
    del parts[Key("finding", finding)]
    usable, _left_out = without_unusable(parts, {})
    kept = {field: tuple(of_kind(usable, kind).values()) for kind, field in NAMED.items()}
    drafts.change(desk.draft, replace(base, **kept), revision=desk.draft.revision, by=desk.draft.changed_by)


def test_a_new_finding_appears_in_the_form_the_importer_and_the_command_line(desk, capsys, monkeypatch):
    desk.save("finding_form", "kind=measurement", **LACTATE, edges="2,5; 4")
    for outcomes, how_often in ((["inflamed", "perforated"], "often"), (["negative", "other"], "rarely")):
        desk.add_rule(finding="Lactate", outcomes=outcomes, states=["4+"], how_often=how_often, rivals="keep")
    assert 'name="lactate"' not in desk.client.get("/").content.decode()
    desk.publish()

    assert 'name="lactate"' in desk.client.get("/").content.decode()
    table = read_table(io.BytesIO(b"id,lactate\n1,5.5\n"), versions.live().catalogue)
    assert table.cases.values["lactate"].tolist() == [5.5]
    monkeypatch.setenv("DATABASE_URL", "set, so that the command looks at the tests' database")
    assert main(["diagnose", "lactate=9", "--json"]) in (0, None)
    answer = json.loads(capsys.readouterr().out)
    # Without a base rate each interval is taken at the end nearest to one band in three.
    assert answer["appendicitis"] == pytest.approx(0.4 * 0.62 / (0.4 * 0.62 + 0.6 * 0.15), abs=1e-4)


def test_changed_bands_list_the_rules_they_outdate_until_each_is_rewritten(desk, published):
    desk.save("finding_form", "name=crp", edges="5; 10; 25; 50; 150")
    moved = [rule for rule in published.base.rules if ("'50-100'" in repr(rule)) != ("'100+'" in repr(rule))]
    listed = desk.browse("rules", state="outdated")
    assert listed.context["found"] == len(moved) > 0
    assert {row.rule for row in listed.context["rows"]} <= set(moved)
    assert "nothing_outdated" in desk.broken()
    first = next(row for row in listed.context["rows"] if row.rule.given == INFLAMED)
    desk.save("rule_form", f"rule={first.key}", states=["150+"], how_often="rarely", rivals="replace")
    desk.run_jobs()
    assert len(desk.base.outdated_rules) == len(moved) - 1
    desk.press("rule_change", do="delete_outdated")
    assert not desk.base.outdated_rules


@pytest.mark.parametrize("language", ["en", "de"])
@translation.override("en")  # A request leaves its language active in the thread.
def test_saving_any_part_untouched_changes_nothing(desk, published, language):
    base = published.base
    desk.client.cookies["django_language"] = language
    desk.save("prior_form")
    for form, items in (
        ("finding_form", [base.catalogue.finding(name) for name in ("sex", "rebound", "temperature", "leukocytes")]),
        ("guard_form", base.guards[language == "de" :: 12]),
        ("costs_form", base.cost_matrices.values()),
    ):
        for item in items:
            desk.save(form, f"name={item.name}")
    assert desk.draft.revision == 1


def test_options_are_added_and_removed_but_not_from_under_a_guard(desk):
    desk.save(
        "finding_form",
        "name=bowel_sounds",
        **{"option-weak_en": "", "option-weak_de": "", "option-0_de": "Plätschernd"},
    )
    assert desk.base.catalogue.finding("bowel_sounds").states == ("normal", "increased", "absent", "plaetschernd")
    refused = desk.submit("finding_form", "name=guarding", **{"option-general_en": "", "option-general_de": ""})
    assert "Change that guard first" in words(refused)
    assert "Change that guard first" in words(desk.press("part_change", do="delete_finding:pregnant"))


def test_the_thermometers_sites_can_be_changed_and_keep_their_corrections(desk):
    desk.save("finding_form", "name=thermometer", **{"option-ear_en": "", "option-ear_de": "", "option-0_en": "Brow"})
    amounts = desk.base.catalogue.finding("temperature").scale.correction.amounts
    assert amounts == {"rectal": 0, "axillary": 0.7, "oral": 0.5, "brow": 0}


def test_a_deleted_finding_leaves_the_form_and_the_advice_still_works(desk):
    drop_all_that_asks_about(desk, "neutrophils")
    desk.press("part_change", do="delete_finding:neutrophils")
    assert desk.base.outdated_rules
    desk.publish()
    page = desk.client.get("/", {"example": "classic"})
    assert 'name="neutrophils"' not in page.content.decode()
    assert desk.base.catalogue.action("operation").description in words(page)


@pytest.mark.parametrize(("unit", "name"), [("mg/L", "crp"), ("mg/dL", "crp_2")])
def test_a_measurement_added_again_in_another_unit_does_not_inherit_the_counts(desk, unit, name):
    drop_all_that_asks_about(desk, "crp")
    desk.press("part_change", do="delete_finding:crp")
    desk.save("finding_form", "kind=measurement", **{**LACTATE, "label_en": "CRP", "unit": unit}, edges="5; 10")
    assert [finding.name for finding in desk.base.catalogue.findings if finding.label == "CRP"] == [name]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"edges": "4; 2"}, "Band edges must rise"),
        ({"edges": "2,4"}, "by semicolons"),
        ({"edges": ""}, "needs a band edge"),
        ({"edges": "2", "name": "age"}, "name is taken"),
        ({"edges": "2", "label_de": "Alter"}, "Another finding has this label"),
    ],
)
def test_a_finding_that_cannot_work_is_refused_with_its_cause(desk, typed, message):
    assert message in words(desk.submit("finding_form", "kind=measurement", **LACTATE, **typed))


def test_a_new_prior_and_a_new_guard_reach_the_advice(desk):
    assert "add up to 101%" in words(desk.submit("prior_form", **{"share-other": "10"}))
    desk.set_prior("20", "5 %", "62,5", "12.5")
    condition = {"all_of-0": "temperature:from:", "all_of-0-value": "102.2 F"}
    desk.save("guard_form", text_en="Think of sepsis.", **condition, withholds=["action:inpatient_observation"])
    assert desk.base.guards[-1].all_of == (Condition("temperature", "from", 39.0),)
    desk.publish()
    assert advice_for().appendicitis == pytest.approx(0.25)
    assert "inpatient_observation" in advice_for(**MILD, temperature="39").withheld
    assert "inpatient_observation" not in advice_for(**MILD, temperature="38.9").withheld


def test_cost_matrices_are_kept_by_name_and_offered_to_physicians(desk):
    desk.save("costs_form", label_en="Night shift", **{"cost-operation-negative": "12 000"})
    assert "cannot be deleted" in words(desk.press("part_change", do="delete_costs:standard"))
    desk.press("part_change", do="default_costs:night_shift")
    desk.publish()
    assert versions.live().base.cost_matrix().costs["operation"]["negative"] == 12000
    page = desk.client.get("/", {"example": "classic"}).content.decode()
    assert 'value="night_shift"' in page
    assert 'value="standard"' in page
    own, standard = (versions.live().derived(Thresholds).in_short(name) for name in ("night_shift", "standard"))
    assert (own in page, standard in page, own != standard) == (True, True, True)


def test_an_admins_test_patient_is_run_on_the_draft(desk):
    typed = {"label_en": "Toddler", "finding-age": "3", "expected": ["outpatient_observation"]}
    assert "out of range" in words(desk.submit("patient_form", **{**typed, "finding-age": "300"}))
    desk.save("patient_form", **typed)
    assert desk.broken() == ["patient:toddler"]
    desk.press("part_change", do="delete_patient:toddler")
    assert not desk.review().context["broken"]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("1500", 1500),
        ("1 500", 1500),
        ("1'500", 1500),
        ("1,5", 1.5),
        ("1.500.000", 1.5e6),
        ("1,500.25", 1500.25),
        ("0.125", 0.125),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, value):
    assert read_number(typed) == value


@pytest.mark.parametrize("typed", ["150.000", "150,000", "1e5", "inf", "1,2,3", "12 34", "9" * 400])
def test_a_number_that_could_be_misread_is_refused(typed):
    with pytest.raises(forms.ValidationError):
        read_number(typed)


def test_what_a_form_shows_reads_back_in_either_language():
    for language in ("en", "de"):
        with translation.override(language):
            assert read_number(typed_number(1.125)) == 1.125
            assert read_edges(typed_number(37.5)) == (37.5,)
            assert read_edges("6, 8.5; 10,5 12;") == (6, 8.5, 10.5, 12)
