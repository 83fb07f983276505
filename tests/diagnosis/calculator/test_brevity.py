"""The counts that keep the form and its advice short."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.html import escape
from playwright.sync_api import expect

from diagnosis.calculator.entry import Entry
from diagnosis.calculator.glance import count_words
from diagnosis.calculator.page import answer_context, live_answer
from knowledge import i18n
from knowledge.base.validation import InvalidKnowledge
from knowledge.clinical.checks.awkward_patients import awkward_patients
from tests.support.browser import PHONE, check_page

CLASSIC = {"age": 23, "sex": "male", "migration": "yes", "pain_rlq": "yes", "guarding": "local", "rebound": "yes"}
CLASSIC |= {"leukocytes": 16}
WELL = {"age": 25, "sex": "male", "No red flag": None, "pain_hours": 20, "migration": "no", "pain_rlq": "no"}
WELL |= {"Abdomen soft": None, "temperature": 36.8, "leukocytes": 7, "crp": 2}


@pytest.fixture
def page(open_browser, published):
    page = open_browser(viewport=PHONE, has_touch=True)
    page.goto("/")
    return page


def tap_in(page, steps):
    """Return the taps, those into a number's field among them, and the numbers."""
    page.evaluate("window.taps = 0; addEventListener('pointerdown', () => taps++)")
    for name, value in steps.items():
        if value is None:
            page.get_by_role("button", name=name).tap()
        elif isinstance(value, str):
            page.locator(f"input[name={name}][value={value}]").tap()
        else:
            page.locator(f"#input-{name}").tap()
            page.keyboard.type(str(value))
        expect(page.locator("#summary")).to_be_in_viewport(ratio=1)
    expect(page.locator("#advice")).not_to_have_attribute("aria-busy", "true")
    return page.evaluate("taps"), sum(isinstance(value, int | float) for value in steps.values())


def top(page, selector):
    return page.locator(selector).evaluate("element => element.getBoundingClientRect().top + scrollY")


def context_for(knowledge, typed, prior=None):
    return answer_context(knowledge, Entry.read(knowledge, {name: str(typed[name]) for name in typed}, prior=prior))


def test_a_classic_patient_gets_advice_in_8_taps_and_2_numbers(page):
    expect(page.locator("[data-finding]").first).to_have_attribute("data-finding", "age")
    assert top(page, "#finding-rebound") - top(page, "#finding-guarding") < 80
    taps, numbers = tap_in(page, CLASSIC)
    assert (taps <= 8, numbers) == (True, 2)
    expect(page.locator("#summary")).to_contain_text(re.compile("Operation|Ultrasound"))
    assert len(re.findall(r"\S*\w\S*", page.locator(".verdict").inner_text())) <= 100


@pytest.mark.parametrize("locale", ["en-GB", "de-DE"])
def test_the_core_of_a_work_up_fits_two_screens(open_browser, published, locale):
    page = open_browser(viewport=PHONE, locale=locale)
    page.goto("/")
    # She brings out the most questions: on pregnancy, vomiting, fever and guarding.
    tap = {"sex": "female", "nausea": "yes", "guarding": "local", "pregnant": "yes", "vomiting": "yes"}
    for name, value in tap.items():
        page.locator(f"input[name={name}][value={value}]").check()
    page.locator("#section-laboratory").evaluate("section => section.open = true")
    for name, value in {"age": "28", "pain_hours": "20", "temperature": "38.6", "leukocytes": "13"}.items():
        page.locator(f"#input-{name}").fill(value)
    expect(page.locator("#note-leukocytes")).to_contain_text("13")
    expect(page.locator("#section-abdomen #finding-thermometer")).to_be_visible()
    expect(page.locator("#finding-pulse")).to_be_visible()
    # From the top of the page to the end of the blood values.
    assert top(page, "#finding-urine") <= 2 * PHONE["height"]


def test_a_well_patient_reaches_home_in_12_taps_and_5_numbers(page):
    taps, numbers = tap_in(page, WELL)
    assert (taps <= 12, numbers) == (True, 5)
    expect(page.locator("#recommendation")).to_have_text("Observe at home")
    expect(page.get_by_role("button", name="No red flag")).to_have_attribute("aria-pressed", "true")
    check_page(page)


def test_a_question_comes_and_goes_with_the_patient_and_one_tap_overwrites_nothing(page):
    scrotum, pregnant, vomiting = (
        page.locator(f"#finding-{name}") for name in ("scrotal_pain", "pregnant", "vomiting")
    )
    tap_in(page, {"age": 14, "sex": "male"})
    expect(scrotum).to_be_visible()
    expect(pregnant).to_be_hidden()
    expect(vomiting).to_be_hidden()
    tap_in(page, {"sex": "female", "nausea": "yes", "vomiting": "no", "rebound": "yes", "Abdomen soft": None})
    expect(scrotum).to_be_hidden()
    expect(pregnant).to_be_visible()
    tap_in(page, {"nausea": "no"})
    expect(vomiting).to_be_visible()
    expect(page.locator("#finding-diarrhoea")).to_be_hidden()
    expect(page.locator("#summary-text")).to_contain_text("Guarding: none; Rebound tenderness: yes")
    expect(page.get_by_role("button", name="Abdomen soft")).to_have_attribute("aria-pressed", "false")


def test_a_long_list_of_options_is_a_drop_down_that_is_sent_and_survives_a_reload(page):
    page.locator("#section-cross_section > summary").click()
    tap_in(page, {"age": 50, "ct": "other_disease"})
    page.get_by_label("Other disease shown").select_option(label="Diverticulitis")
    expect(page.locator("#summary-text")).to_contain_text("Other disease shown: Diverticulitis")
    page.reload()
    expect(page.get_by_label("Other disease shown")).to_have_value("diverticulitis")
    expect(page.locator("#summary-text")).to_contain_text("Other disease shown: Diverticulitis")


def test_a_folded_question_that_the_advice_waits_for_comes_out(shipped):
    findings = tuple(replace(each, ask_when=()) for each in shipped.catalogue.findings)
    knowledge = replace(shipped, base=replace(shipped.base, catalogue=replace(shipped.catalogue, findings=findings)))
    woman = {"age": "23", "sex": "female", "pain_rlq": "yes", "cough": "no"}
    assert {"pregnant", "cough"} <= set(live_answer(knowledge, Entry.read(knowledge, woman))["questions"])
    with pytest.raises(InvalidKnowledge, match="span"):
        replace(findings[0], ask_when=({"age": ("12..x",)},))


def test_a_question_that_cannot_change_this_patients_advice_stays_folded(shipped):
    woman = {
        "age": "28",
        "sex": "female",
        "pregnant": "no",
        "pain_rlq": "yes",
        "vomiting": "yes",
        "temperature": "38.2",
    }
    for_mimics = {"diarrhoea", "earlier_surgery", "vaginal_discharge"}
    for migration, asked in ("no", for_mimics), ("yes", set()):
        answer = live_answer(shipped, Entry.read(shipped, {**woman, "migration": migration}))
        assert for_mimics.intersection(answer["questions"]) == asked


def test_the_bar_says_in_words_that_a_scan_is_urgent(shipped):
    girl = {"age": 13, "sex": "female", "pain_rlq": "yes", "sudden_onset": "yes"}
    assert context_for(shipped, girl)["summary"] == "Urgent: Further work-up: Ultrasound"


def drawn_patients(count):
    pick = random.Random(1).choice
    values = {"age": [2, 5, 9, 14, 19, 25, 35, 50, 70, 82], "sex": ["m", "f"], "pain_hours": [3, 10, 20, 40, 80, 130]}
    values |= {"temperature": [36.8, 37.6, 38.4, 39.6], "leukocytes": [6, 9, 12, 16, 21], "crp": [2, 15, 60, 130]}
    values |= {"guarding": ["none", "none", "local"], "ultrasound": ["", "", "yes", "no"], "pregnant": ["", "no", "no"]}
    values |= {name: ["yes", "no"] for name in ("pain_rlq", "rebound", "migration", "nausea", "tapping")}
    values |= {name: ["yes", *[""] * 9] for name in ("sudden_onset", "appendectomy", "immunosuppressed", "shock")}
    return [{name: pick(values[name]) for name in values} for _ in range(count)]


TODDLER = {"age": 2, "sex": "male", "pain_hours": 3, "pain_rlq": "no", "guarding": "local", "rebound": "yes"}
TODDLER |= {"temperature": 39.6, "leukocytes": 2.5, "crp": 2, "ct": "normal"}
MANY_ALARMS = {"age": 30, "pregnant": "yes", "shock": "yes", "leukocytes": 0.5, "temperature": 39}


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_card_keeps_to_100_words_and_to_every_alarm_and_loses_no_caution(shipped, language):
    cases, _results = awkward_patients(shipped, 30, np.random.default_rng(1))
    awkward = [{name: each.value for name, each in cases.readings(shipped.catalogue, row).items()} for row in range(30)]
    with translation.override(language), i18n.override(language):
        for typed in TODDLER, MANY_ALARMS, *awkward, *drawn_patients(40):
            # The form refuses a low number of neutrophils without a unit, since it could be a count.
            context = context_for(shipped, {**typed, "neutrophils-unit": "%"})
            glance = context["glance"]
            assert count_words(context["card"]) <= 100, typed
            for caution in context["briefing"].advice.cautions:
                folded = "" if caution.urgent else " ".join((*glance.folded_cautions, *glance.folded_limits))
                assert escape(caution.text) in context["card"] or caution.text in folded


def test_further_reasons_against_going_home_give_way_first_and_stay_on_the_page_and_on_paper(shipped):
    context = context_for(shipped, TODDLER)
    glance, page = context["glance"], render_to_string("calculator/_answer.html", context)
    assert glance.against_home[0] in glance.cautions
    assert set() < set(glance.folded_cautions) < set(glance.against_home)
    assert "Must not miss" in context["card"]
    for part in page.split('id="more-cautions"')[1].split('class="report"'):
        assert all(escape(text) in part for text in glance.folded_cautions)


def test_a_low_figure_shows_what_makes_it_low_and_a_certain_one_asks_for_no_more(shipped):
    child = {"age": 10, "sex": "male", "pain_rlq": "yes", "nausea": "yes"}
    assert "Before any finding: 17%" in context_for(shipped, child, "community_children")["card"]
    assert context_for(shipped, {**child, "leukocytes": 7, "tapping": "yes"})["glance"].reasons[0].direction < 0
    certain = context_for(shipped, {**CLASSIC, "tapping": "yes", "ct": "uncomplicated"})
    assert certain["briefing"].advice.appendicitis > 0.99
    assert "Examine next" not in certain["card"]
