"""When the physician's form asks a question, and what its buttons enter, as an admin edits them."""

from dataclasses import replace
from urllib.parse import urlencode

import pytest
from django.http import QueryDict

from knowledge.appendicitis import shipped_base
from knowledge.changes import edits
from knowledge.editing.forms.field_merge import initial_values
from knowledge.editing.forms.findings import FindingForm
from knowledge.editing.forms.sections_and_units import SectionForm
from tests.knowledge.editing.desk import saved_untouched

BASE = shipped_base()
COUGH = BASE.catalogue.finding("cough")
HISTORY = next(each for each in BASE.catalogue.sections if each.name == "history")


def sent(form_class, *parts, **typed):
    values = initial_values(form_class(None, BASE, 1, *parts)) | {"revision": 1, **typed}
    return form_class(QueryDict(urlencode(values, doseq=True)), BASE, 1, *parts)


def test_cues_are_read_as_people_type_them():
    form = sent(FindingForm, COUGH, "", cues="Sex = M; age = ..6 / missing;\r\n\r\ntemperature=38,5..")
    assert form.is_valid(), form.errors
    cues = form.changed_base().catalogue.finding("cough").ask_when
    assert cues == ({"sex": ("male",), "age": ("..6", "missing")}, {"temperature": ("38.5..",)})


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("agee = ..6", "agee"),
        ("age = 6", "12..26"),
        ("age = 26..12", "12..26"),
        ("sex = 1..2", "male, female"),
        ("sex male", "cannot be read"),
        ("age = 1..; age = ..6", "once"),
    ],
)
def test_a_cue_that_could_never_hold_is_refused(line, said):
    assert said in sent(FindingForm, COUGH, "", cues=line).errors["cues"][0]


def test_a_stored_cue_on_a_finding_that_is_gone_does_not_block_the_form():
    finding = replace(COUGH, ask_when=({"gone": ("yes",)},))
    base = edits.put_finding(BASE, finding)
    assert saved_untouched(FindingForm, base, finding, "") == base


def test_a_section_gets_a_button_that_needs_a_label_and_one_answer_for_each_finding():
    form = sent(SectionForm, HISTORY, button_en="No vomiting", answers=["nausea:no", "vomiting:no"])
    assert form.is_valid(), form.errors
    section = next(each for each in form.changed_base().catalogue.sections if each.name == "history")
    assert (section.shortcut_label, section.shortcut) == ("No vomiting", {"nausea": "no", "vomiting": "no"})
    assert set(sent(SectionForm, HISTORY, answers=["nausea:no"]).errors) == {"button_en"}
    assert set(sent(SectionForm, HISTORY, button_en="Well").errors) == {"answers"}
    assert set(sent(SectionForm, HISTORY, button_en="Well", answers=["nausea:no", "nausea:yes"]).errors) == {"answers"}
