"""A study from its protocol to its report."""

import csv
import io
from dataclasses import replace
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.utils import timezone

from diagnosis.calculator.blinding import is_blinded
from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.follow_up import Result, record_action, record_outcome
from diagnosis.records.course.targets import AddedResults
from diagnosis.records.errors import Refused
from diagnosis.records.models import Episode
from diagnosis.records.privacy.erasure import erase_patient
from diagnosis.records.sharing.release import release_episode
from diagnosis.study import conduct
from diagnosis.study.enrolment import awaiting_estimate
from diagnosis.study.flow import Arm, flow_of
from diagnosis.study.forms import ProtocolForm
from diagnosis.study.models import Enrolment, IndexTest, Study
from diagnosis.study.report import Report
from lexmed.operations.backup.making import write_backup
from tests.support.archive import CLASSIC, MILD, ago, confirm, publish_again, save
from tests.support.study import finish_study, start_study

OWN_VIEW = {"estimate": 0.7, "decision": "operation"}


@pytest.fixture
def protocol(published):
    return {field.name: field.value() for field in ProtocolForm(None, published)} | {"title": "Ward <b>3"}


def protocol_in(page):
    return page.split('<dl class="protocol">')[1].split("</dl>")[0]


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_a_study_opens_after_its_sample_size_was_shown_and_stays_as_it_was_opened(protocol, published, cast, client_of):
    reviewer = client_of(cast.reviewer)
    protocol |= {"sensitivity": 90, "specificity": 80, "precision": 5}
    assert "Enrol 456 patients." in reviewer.post("/review/study/", protocol).text
    publish_again()
    assert "New knowledge was published" in reviewer.post("/review/study/", protocol | {"open": ""}).text
    assert not Study.objects.exists()
    address = reviewer.post("/review/study/", protocol | {"open": "", "version": 2}).url
    assert "Only one can recruit" in reviewer.post("/review/study/", protocol | {"open": "", "version": 2}).text
    before = reviewer.get(address).text
    publish_again(settings=tuple(replace(each, prevalence=0.05) for each in published.base.settings))
    assert protocol_in(reviewer.get(address).text) == protocol_in(before)
    assert "Knowledge version 2" in before
    assert "Ward &lt;b&gt;3" in before


@pytest.mark.parametrize(
    ("field", "value"),
    [("first_day", "2020-01-01"), ("last_day", "2020-01-01"), ("last_day", "9999-12-31"), ("precision", 0)],
)
def test_a_protocol_that_cannot_be_run_is_refused(field, value, protocol, published):
    assert list(ProtocolForm(protocol | {field: value}, published).errors) == [field]


def test_only_the_new_episodes_of_those_who_take_part_within_the_dates_are_enrolled(published, cast, monkeypatch):
    doctor, start = cast.physician, timezone.now() + timedelta(days=1)
    study = start_study(cast.reviewer, doctor, starts_at=start)
    earlier = save(doctor)

    def on(moment):
        monkeypatch.setattr(timezone, "now", lambda: moment)

    on(start)
    enrolled = save(doctor)
    others = [earlier, save(doctor, earlier.episode), save(cast.colleague)]
    on(study.ends_at)
    others.append(save(doctor))
    assert [each.episode_id for each in Enrolment.objects.all()] == [enrolled.episode_id]
    assert not any(each.blinded or each.episode.for_review for each in others)
    assert Episode.objects.get(pk=enrolled.episode_id).for_review
    assert save(doctor, enrolled.episode).blinded
    assert study.phase == "follow_up"
    on(study.ends_at + timedelta(days=30))
    assert study.phase == "closed"


def test_stopping_frees_those_who_take_part_and_admits_nobody_else(published, cast):
    study = start_study(cast.reviewer, cast.physician)
    conduct.stop_recruiting(cast.reviewer, study)
    with pytest.raises(Refused):
        conduct.take_part(cast.colleague, study)
    for physician in cast.physician, cast.colleague:
        physician.refresh_from_db()
        assert not is_blinded(physician)


def test_the_flow_accounts_for_everyone_and_a_finished_report_stays_as_it_is(published, cast, client_of, monkeypatch):
    for module in "flow", "views":
        monkeypatch.setattr(f"diagnosis.study.{module}.ENOUGH", 3)
    monkeypatch.setattr("diagnosis.study.subtraction.FEWEST", 2)
    doctor, reviewer = cast.physician, client_of(cast.reviewer)
    study = start_study(cast.reviewer, doctor)
    outcomes = (CLASSIC, "inflamed"), (CLASSIC, "no_appendicitis"), (MILD, "negative"), (MILD, "appendicitis")
    analysed = [save(doctor, typed=typed, **OWN_VIEW) for typed, _outcome in outcomes]
    for examination, (_typed, outcome) in zip(analysed, outcomes, strict=True):
        confirm(doctor, examination, outcome, "histology" if outcome == "inflamed" else "follow_up")
    lost, still_open, private, erased, withdrawn = (save(doctor, typed=MILD, **OWN_VIEW) for _each in range(5))
    record_outcome(doctor, lost.episode, Result("lost"))
    release_episode(doctor, private.episode, for_review=False, for_learning=False)
    erase_patient(doctor, erased.episode.patient)
    save(doctor, withdrawn.episode, MILD)
    withdraw_examination(doctor, withdrawn, "Another patient's")
    silent, operated, known = (save(doctor, typed=MILD) for _each in range(3))
    record_action(doctor, operated, "operation")
    confirm(doctor, known)
    for examination in operated, known, save(doctor, typed=MILD, examined_at=ago(25)):
        save(doctor, AddedResults(examination), {}, **OWN_VIEW)

    assert list(awaiting_estimate(doctor)) == [silent.episode]
    export = f"{study.get_absolute_url()}csv/"
    interim = reviewer.get(study.get_absolute_url()).text
    assert ("Lexmed positive" in interim, "Sensitivity" in interim, reviewer.get(export).status_code) == (
        False,
        False,
        302,
    )
    flow = flow_of(finish_study(study))
    assert (flow.enrolled, flow.not_released, flow.withdrawn, flow.no_estimate, flow.late) == (13, 2, 1, 1, 3)
    assert flow.arms == [
        Arm("negative", tested=4, lost=1, open=1, histology=0, imaging=0, follow_up=2, ill=1, well=1),
        Arm("positive", tested=2, lost=0, open=0, histology=1, imaging=0, follow_up=1, ill=1, well=1),
        Arm("inconclusive", *[0] * 8),
    ]
    report = rows_of(reviewer.get(export))
    found = {(row["method"], row["measure"]): row for row in report if row["table"] == "accuracy"}
    counts = [
        (found[method, "sensitivity"]["hits"], found[method, "sensitivity"]["total"])
        for method in ("lexmed", "physician")
    ]
    assert counts == [("1", "2"), ("2", "2")]
    page = reviewer.get(study.get_absolute_url()).text
    assert "Stopped early" in page
    assert not [text for text in (str(lost.episode_id), str(lost.pk), lost.episode.patient.pseudonym) if text in page]

    # So a reviewer who compares two visits learns nothing of any of these.
    for examination in still_open, private:
        confirm(doctor, examination)
    assert not awaiting_estimate(doctor)
    save(doctor, AddedResults(silent), {}, **OWN_VIEW)
    record_action(doctor, analysed[1], "operation")
    record_action(doctor, analysed[3], "outpatient_observation")
    publish_again()
    assert rows_of(reviewer.get(export, headers={"Accept-Language": "de"})) == report
    release_episode(doctor, analysed[0].episode, for_review=False, for_learning=False)
    assert len(flow_of(study).analysed) == 3


def test_the_pathway_counts_a_return_visit_and_a_patient_without_a_figure(published, cast):
    doctor, study = cast.physician, start_study(cast.reviewer, cast.physician)
    sent_home = {"estimate": 0.1, "decision": "outpatient_observation"}
    returned = save(doctor, typed=MILD, examined_at=ago(20), **sent_home)
    record_action(doctor, returned, "outpatient_observation")
    record_action(doctor, save(doctor, returned.episode, CLASSIC), "operation")
    mistaken = save(doctor, typed=CLASSIC, examined_at=ago(2), **OWN_VIEW)
    record_action(doctor, slip := save(doctor, mistaken.episode, CLASSIC), "operation")
    withdraw_examination(doctor, slip, "Another patient's")
    week_of_pain = save(doctor, typed=MILD | {"pain_hours": "168"}, **sent_home)
    for examination in returned, mistaken, week_of_pain:
        confirm(doctor, examination, "appendicitis", "follow_up")

    flow = flow_of(finish_study(study))
    tables = Report(study, flow.verified).tables()
    assert (len(flow.analysed), tables["accuracy"][0].patients, tables["pathway"][0].patients) == (2, 2, 3)
    rows = tables["pathway"][0].rows
    counts = {name: (rows[name]["ill_home"].hits, rows[name]["ill_operated"].hits) for name in ("physician", "done")}
    assert counts == {"physician": (2, 1), "done": (1, 1)}


def test_a_few_patients_get_neither_figures_nor_their_own_results_in_the_flow(published, cast, client_of):
    study = start_study(cast.reviewer, cast.physician)
    confirm(cast.physician, save(cast.physician, **OWN_VIEW))
    reviewer, address = client_of(cast.reviewer), finish_study(study).get_absolute_url()
    assert "too few to tell" in reviewer.get(address).text
    groups = {(row["table"], row["group"]) for row in rows_of(reviewer.get(f"{address}csv/"))}
    assert groups == {("protocol", ""), ("flow", ""), ("flow", "all")}


def test_the_export_the_backup_and_an_erasure_cover_the_study(published, cast, client_of, transactional_db):
    start_study(cast.reviewer, cast.physician, silent=True)
    examination = save(cast.physician, **OWN_VIEW)
    save(cast.physician, AddedResults(examination), {"crp": "20 mg/l"})
    (row,) = rows_of(client_of(cast.physician).post("/patients/export/", {"rows": "episodes", "kind": "csv"}))
    columns = "study", "study_estimate", "study_decision", "blinded", "p_appendicitis"
    assert [row[f"archive:{name}"] for name in columns] == ["Ward 3", "0.7", "operation", "yes", ""]

    write_backup(file := io.BytesIO(), lambda share: None)
    with ZipFile(file) as backup:
        tables = [backup.read(f"study.{name}.jsonl").splitlines() for name in ("study", "enrolment", "indextest")]
    assert list(map(len, tables)) == [1, 1, 1]

    erase_patient(cast.physician, examination.episode.patient)
    assert (Enrolment.objects.count(), IndexTest.objects.count(), Study.objects.get().enrolled) == (0, 0, 1)
