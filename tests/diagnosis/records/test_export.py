import json

import pytest
from django.urls import reverse
from openpyxl import load_workbook

from diagnosis.records.course.follow_up import Result, record_action, record_outcome
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.models import Examination
from diagnosis.records.patients import Identity
from knowledge.clinical.values import read_findings
from knowledge.tables import read_table
from lexmed.cli import diagnose_table, main
from tests.support.archive import CLASSIC, MILD, confirm, save

AWKWARD = {
    **MILD,
    "age": "7 months",
    "crp": "<5",
    "leukocytes": "150 /nl",
    "pain_hours": "1.1250",
    "temperature": "101",
}
FORMULA = '=1+1;"x"'


@pytest.fixture
def examinations(doctor, cast):
    save(cast.colleague, Identity("Theirs"))
    first = save(doctor, Identity(FORMULA, "Marker Name", record_number="007"), CLASSIC)
    record_action(doctor, first, "antibiotics", "@at\nhome")
    confirm(doctor, first, "appendicitis")
    lost = save(doctor, Correction(save(doctor), "typo"), AWKWARD)
    record_outcome(doctor, lost.episode, Result("lost"))
    return [first, lost, save(doctor, first.episode, MILD)]


@pytest.fixture
def download(signed_in, tmp_path):
    def fetch(kind, rows="examinations", **options):
        path = tmp_path / f"archive.{kind}"
        path.write_bytes(signed_in.post(reverse("records:export"), {"kind": kind, "rows": rows, **options}).content)
        return path

    return fetch


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_an_export_reads_back_as_the_same_findings_and_outcomes(examinations, download, published, kind):
    table = read_table(download(kind, identifiers="on"), published.catalogue)
    assert not table.problems
    assert list(table.cases.ids) == [str(examination.pk) for examination in examinations]
    for row, examination in enumerate(examinations):
        assert table.cases.readings(published.catalogue, row) == read_findings(
            published.catalogue, examination.findings
        )
    assert table.cases.outcomes[:2].tolist() == [[True, True, False, False], [False] * 4]


def test_the_command_gives_the_archived_advice_for_an_export(examinations, download, lexmed):
    answers = json.loads(lexmed("diagnose", "--file", download("csv"), "--json").stdout)
    for answer, examination in zip(answers, examinations, strict=True):
        assert answer["probabilities"] == pytest.approx(examination.advice["probabilities"])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_each_row_of_an_export_is_advised_with_its_own_costs_and_prior(
    doctor, download, published, kind, monkeypatch, capsys
):
    terms = [{"costs": "lexmed"}, {"prior": "surgical"}, {"costs": "lexmed", "prior": 0.125}, {"costs": "lexmed"}, {}]
    saved = [save(doctor, typed=MILD, **each) for each in terms]
    monkeypatch.setattr(diagnose_table, "current_knowledge", lambda: published)

    def run(*options):
        assert main(["diagnose", "--file", str(download(kind)), "--json", *options]) == 0
        output, messages = capsys.readouterr()
        assert "archive" not in messages.replace(f"archive.{kind}", "")
        return json.loads(output)

    for answer, examination in zip(run(), saved, strict=True):
        assert answer["id"] == str(examination.pk)
        for key in (
            "probabilities",
            "expected_costs",
            "recommendation",
            "next_test",
            "cost_matrix",
            "setting",
            "prior",
        ):
            assert answer[key] == pytest.approx(examination.advice[key])
    assert {(a["cost_matrix"], a["prior"]) for a in run("--costs", "standard", "--prior", "0.3")} == {("standard", 0.3)}


def test_an_entry_that_carries_a_corrected_value_is_advised_as_it_now_stands(
    doctor, download, published, monkeypatch, capsys
):
    first = save(doctor, typed=MILD, prior="surgical")
    results = save(doctor, AddedResults(first), {"nausea": "no"}, costs="lexmed")
    corrected = save(doctor, Correction(first, "other patient's values"), CLASSIC)
    monkeypatch.setattr(diagnose_table, "current_knowledge", lambda: published)
    assert main(["diagnose", "--file", str(download("csv")), "--json"]) == 0
    answers = {answer["id"]: answer for answer in json.loads(capsys.readouterr().out)}
    assert answers.keys() == {str(results.pk), str(corrected.pk)}
    assert answers[str(results.pk)]["recommendation"] != results.recommendation
    for key, answer in answers.items():
        advice = Examination.objects.get(pk=key).present.advice
        for part in ("probabilities", "expected_costs", "recommendation", "next_test"):
            assert answer[part] == pytest.approx(advice[part])


def test_by_default_an_episode_is_one_row_without_names(examinations, download):
    text = download("csv", rows="episodes").read_text(encoding="utf-8")
    assert [str(examination.pk) in text for examination in examinations] == [True, True, False]
    assert "Marker Name" not in text


def test_a_users_text_stays_text_in_a_workbook(examinations, download):
    header, row, *_rest = load_workbook(download("xlsx", identifiers="on")).active.rows
    cells = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, row, strict=True)}
    assert cells["archive:pseudonym"] == (FORMULA, "s")
    assert cells["archive:record_number"] == ("007", "s")
    assert cells["leukocytes"] == (14, "n")
