"""The form's order, its units, and what goes on paper and into the notes."""

import re
from dataclasses import replace

from django.utils import translation

from diagnosis.calculator.entry import Entry
from diagnosis.calculator.findings_form import parts_of
from knowledge.base.criteria import Condition
from knowledge.base.guards import Guard
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from knowledge.i18n import gettext

MAN = {"age": "23", "sex": "male", "pain_rlq": "yes", "guarding": "local", "rebound": "yes"}


def open_sections(html):
    return re.findall(r'id="section-(\w+)" open', html)


def test_whatever_sets_off_an_urgent_guard_is_never_folded(shipped):
    own = Guard("silent", {"en": "Ileus"}, all_of=(Condition("bowel_sounds", "is", "absent"),), urgent=True)
    knowledge = replace(shipped, base=replace(shipped.base, guards=(*shipped.base.guards, own)))
    parts = parts_of(knowledge, Entry.read(knowledge, {}), ())
    shown = {field.finding.name for part in parts for field in part.fields if not (part.on_request or field.foldable)}
    assert {"shock", "guarding", "bowel_sounds", "rigidity"} <= shown
    assert "distension" not in shown


def test_a_section_opens_when_the_advice_asks_for_it_or_it_holds_a_value(client, published):
    assert open_sections(client.get("/").text) == []
    assert open_sections(client.post("/", MAN).text) == ["laboratory"]
    assert open_sections(client.post("/", {**MAN, "leukocytes": "9"}).text) == ["laboratory", "ultrasound"]
    assert open_sections(client.post("/", {"mri": "normal", "shock": "yes"}).text) == ["cross_section"]


def test_every_finding_stands_once_on_the_form_and_an_asked_one_after_the_core(client, published):
    html = client.post("/", {**MAN, "nausea": "yes", "other_diagnosis": "cystitis"}).text
    shown = re.findall(r'id="finding-(\w+)"', html)
    names = [finding.name for finding in published.catalogue.findings]
    assert sorted(name for name in shown if name in names) == sorted(names)
    assert shown.index("crp") < shown.index("vomiting") < shown.index("cough") < shown.index("ultrasound")
    assert '<option value="cystitis" selected>' in html


def test_after_an_ultrasound_for_the_gallbladder_the_form_asks_what_it_showed(client, published):
    typed = {**MAN, "pain_rlq": "no", "pain_ruq": "yes", "rebound": "no", "leukocytes": "13", "appendix_seen": "yes"}
    answer = client.post("/advice/", {**typed, "ultrasound": "no"}).json()
    assert ("cross_section" in answer["asked"], "other_diagnosis" in answer["questions"]) == (True, True)


def test_a_chosen_unit_counts_survives_the_page_and_yields_to_a_typed_one(client, published):
    sent = {"age": "18", "age-unit": "months", "pain_hours": "30 h", "pain_hours-unit": "days", "crp-unit": "mg/dL"}
    assert client.post("/advice/", sent).json()["notes"] == {
        "age": "Read as 1.5 years",
        "pain_hours": "Read as 30 hours",
    }
    html = client.post("/", sent).text
    assert 'name="age" value="18"' in html
    assert 'name="age-unit" value="months" checked' in html


def test_the_sheet_for_home_is_offered_with_that_advice_alone(client, published):
    calm = next(each.findings for each in published.base.examples if each.name == "reassuring")
    assert 'href="/advice/home/"' in client.post("/", calm).text
    assert 'href="/advice/home/?for=parent"' in client.post("/", {**calm, "age": "9"}).text
    assert "/advice/home/" not in client.post("/", MAN).text


def test_the_note_gives_the_scores_bands_and_says_which_are_at_odds(shipped):
    typed = {**shipped.base.examples[0].findings, "ultrasound": "no", "appendix_seen": "yes", "nausea": "yes"}
    note = brief(shipped, read_findings(shipped.catalogue, {**typed, "anorexia": "yes", "neutrophils": "80"})).note
    assert "Alvarado 10/10 (very high risk)" in note
    assert re.search("At odds with the advice: .*Alvarado", note)


@translation.override("de")
def test_the_shipped_rules_cite_their_sources_in_german(shipped):
    cited = {rule.source for rule in shipped.base.rules if rule.origin != "induced"}
    assert not [source for source in cited if gettext(source) == source]
    reasons = brief(shipped, read_findings(shipped.catalogue, MAN)).reasons
    shown = " ".join(ground.provenance for reason in reasons for ground in reason.grounds)
    assert "aus zweiter Hand" in shown
    assert "Model-written" not in shown


def test_an_empty_form_shows_nothing_of_the_one_before_and_follows_the_language(published, client):
    def fields(page):
        return re.findall(r'<input type="(?:text|radio)"[^>]*>|<span class="note.*?</span>', page.text)

    empty = fields(client.get("/"))
    assert fields(client.post("/", {"age": "18", "age-unit": "months", "rebound": "yes", "crp": "x"})) != empty
    assert fields(client.get("/")) == empty
    assert 'aria-label="not examined"' not in client.get("/", headers={"Accept-Language": "de"}).text


def test_an_oral_temperature_counts_higher_than_it_reads(shipped):
    readings = read_findings(shipped.catalogue, {"temperature": "37.6", "thermometer": "oral"})
    assert readings["temperature"].shown == "37.6 °C, counted as 38.1 °C"
