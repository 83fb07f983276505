from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from accounts.models import AuditEntry
from diagnosis.api.operations import examinations
from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.models import Episode, Examination, Patient
from tests.diagnosis.api.calling import Caller, answer
from tests.support.archive import CLASSIC, MILD, publish_again, save

ADA = {"pseudonym": "B-17", "name": "Ada Müller", "birth_date": "2000-06-15", "record_number": "4711"}
AGELESS = {name: text for name, text in CLASSIC.items() if name != "age"}


def values(examination):
    return {name: echo["value"] for name, echo in examination["advice"]["findings"].items()}


def test_a_saved_examination_reads_back_and_stands_in_the_archive(physician, cast, client_of):
    body = {"patient": ADA, "findings": AGELESS, "examined_at": "2020-06-14T12:00:00+02:00", "estimate": 0.8}
    response = physician.save(body)
    saved = answer(response, 201)
    assert answer(physician.client.get(response["Location"])) == saved
    assert (saved["patient"], saved["estimate"], saved["examined_at"]) == (ADA, 0.8, "2020-06-14T10:00:00Z")
    assert values(saved)["age"] == "19 years"
    asked = answer(physician.post("diagnose", {"findings": {**AGELESS, "age": "19 years"}}))
    assert {"probabilities", "cautions", "intervals", "findings", "note"} <= set(saved["advice"])
    assert saved["advice"].items() <= asked.items()
    assert "Ada Müller" in client_of(cast.physician).get(Examination.objects.get().get_absolute_url()).text


def test_saving_and_reading_are_audited_without_patient_data(physician, cast):
    saved = answer(physician.save({"patient": ADA, "findings": AGELESS}), 201)
    physician.get(f"examinations/{saved['id']}")
    physician.get("examinations")
    entries = AuditEntry.objects.filter(actor=cast.physician).order_by("pk").values_list("action", "subject")
    patient = f"patient:{saved['patient_id']}"
    assert list(entries)[1:] == [("saved", patient), ("viewed", patient), ("viewed", "archive")]


def test_a_retry_saves_nothing_more_even_under_new_knowledge(physician):
    body = {"patient": ADA, "findings": AGELESS}
    first = answer(physician.save(body, "k"), 201)
    publish_again()
    reordered = {"findings": dict(reversed(AGELESS.items())), "patient": ADA}
    assert answer(physician.save(reordered, "k"), 200) == first
    assert (Patient.objects.count(), Examination.objects.count()) == (1, 1)


def test_a_key_used_for_something_else_is_refused_but_belongs_to_its_physician(physician, cast):
    answer(physician.save({"findings": CLASSIC}, "k"), 201)
    assert "Idempotency-Key" in answer(physician.save({"findings": MILD}, "k"), 409)["detail"]
    answer(physician.save({"findings": MILD}, "k2"), 201)
    answer(Caller(cast.colleague).save({"findings": MILD}, "k"), 201)


def test_simultaneous_retries_save_once(transactional_db, physician):
    def send(_):
        try:
            return physician.save({"patient": ADA, "findings": AGELESS}, "k").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(send, range(4))) == [200, 200, 200, 201]
    assert Examination.objects.count() == 1


def test_a_likely_second_record_of_one_person_must_be_asked_for(physician):
    first = answer(physician.save({"patient": ADA, "findings": AGELESS}), 201)
    again = {"patient": {"record_number": "4711"}, "findings": MILD}
    assert answer(physician.save(again), 409)["errors"] == {"patient_id": first["patient_id"]}
    again["patient"]["separate"] = True
    assert answer(physician.save(again), 201)["patient_id"] != first["patient_id"]


def test_late_results_keep_the_findings_and_a_re_examination_all_but_the_signs(physician):
    first = answer(physician.save({"findings": {**CLASSIC, "appendectomy": False}}), 201)
    late = {"adds_to": first["id"], "findings": {"crp": "4 mg/dL", "Ultrasound": None}}
    results = answer(physician.save(late, "late"), 201)
    kept = {name: value for name, value in values(first).items() if name != "ultrasound"}
    assert values(results) == {**kept, "crp": "40 mg/L"}
    assert set(results["carried"]) == set(kept)
    assert answer(physician.save(late, "late"), 200) == results
    assert results["stated"] == {"crp": "40 mg/L", "ultrasound": None}

    again = answer(physician.save({"episode_id": first["episode_id"], "findings": {"rebound": False}}), 201)
    lasting = ("age", "sex", "appendectomy", "migration", "leukocytes", "crp")
    assert values(again) == {name: values(results)[name] for name in lasting} | {
        "rebound": "no",
        "observed_hours": "0 hours",
    }
    assert (results["kind"], again["kind"], again["episode_id"]) == ("results", "again", first["episode_id"])

    later = answer(physician.save({"patient_id": first["patient_id"], "findings": {"age": 24}}), 201)
    assert values(later) == {"age": "24 years", "sex": "male"}
    assert later["episode_id"] != first["episode_id"]


def test_a_correction_needs_a_reason_and_changes_only_what_it_names(physician):
    first = answer(physician.save({"findings": CLASSIC, "estimate": 0.7}), 201)
    correction = {"corrects": first["id"], "findings": {"leukocytes": 11}}
    assert list(answer(physician.save(correction), 422)["errors"]) == ["reason"]
    second = answer(physician.save({**correction, "reason": "Wrong sample"}), 201)
    assert values(second) == {**values(first), "leukocytes": "11 × 10⁹/L"}
    assert (second["estimate"], second["examined_at"], second["corrects"]) == (0.7, first["examined_at"], first["id"])
    original = answer(physician.get(f"examinations/{first['id']}"))
    assert original == {**first, "state": "corrected", "corrected_by": second["id"]}
    assert answer(physician.save({**correction, "reason": "Again"}), 409)["errors"] == {"newer": second["id"]}


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"findings": {"leukocytes": 400}}, "findings.leukocytes"),
        ({"patient": ADA, "findings": {"age": 70}}, "findings.age"),
        ({"patient": {"birth_date": "2999-01-01"}}, "patient.birth_date"),
        ({"patient": {"birth_date": 0}}, "patient.birth_date"),
        ({"patient": {"name": "A\x00B"}}, "patient.name"),
        ({"patient": {"nmae": "Ada"}}, "patient.nmae"),
        ({"examined_at": "2020-01-01T10:00:00"}, "examined_at"),
        ({"examined_at": "1577872800"}, "examined_at"),
        ({"patient": ADA, "examined_at": "9999-12-31T23:59:59-12:00"}, "examined_at"),
        ({"patient": ADA, "examined_at": "0001-01-01T00:00:00+12:00"}, "examined_at"),
        ({"estimate": 80}, "estimate"),
        ({"estimate": True}, "estimate"),
        ({"costs": "none such"}, "costs"),
        ({"patient": ADA, "episode_id": str(uuid4())}, "body"),
        ({"reason": "why not"}, "body"),
    ],
)
def test_a_refused_examination_names_the_cause_and_leaves_nothing(physician, changes, place):
    assert list(answer(physician.save({"findings": AGELESS, **changes}), 422)["errors"]) == [place]
    assert not Patient.objects.exists()


def test_saving_needs_a_key_and_a_finding(physician):
    assert list(answer(physician.post("examinations", {"findings": CLASSIC}), 422)["errors"]) == ["Idempotency-Key"]
    assert "at least one finding" in answer(physician.save({"patient": ADA, "findings": {"crp": None}}), 422)["detail"]


def test_a_colleague_finds_no_trace(physician, cast):
    saved, colleague = answer(physician.save({"findings": CLASSIC}), 201), Caller(cast.colleague)
    nothing = answer(colleague.get(f"examinations/{uuid4()}"), 404)
    assert answer(colleague.get(f"examinations/{saved['id']}"), 404) == nothing
    assert AuditEntry.objects.filter(actor=cast.colleague, action="refused", subject__contains=saved["id"]).exists()
    assert answer(colleague.get("examinations"))["examinations"] == []
    for name in ("patient_id", "episode_id"):
        assert answer(colleague.get("examinations", **{name: saved[name]}), 404) == nothing
        assert answer(colleague.save({name: saved[name], "findings": MILD}), 404) == nothing
    for name in ("adds_to", "corrects"):
        assert answer(colleague.save({name: saved["id"], "findings": MILD}), 404) == nothing


def test_a_retry_shows_nothing_of_a_patient_who_has_changed_hands(physician, cast):
    answer(physician.save({"findings": CLASSIC}, "k"), 201)
    for model in (Patient, Episode):
        model.objects.update(owner=cast.colleague)
    answer(physician.save({"findings": CLASSIC}, "k"), 404)
    assert Examination.objects.count() == 1


def test_pages_of_the_list_hold_each_examination_once_although_times_tie(physician, cast, monkeypatch):
    moment = timezone.now()
    moments = iter(moment - timedelta(microseconds=n // 3) for n in range(5))
    monkeypatch.setattr(Examination._meta.get_field("saved_at"), "_get_default", lambda: next(moments))
    saved = [save(cast.physician) for _ in range(5)]
    withdraw_examination(cast.physician, saved[4], "Wrong patient")
    listed, query = [], {}
    for _ in range(3):
        page = answer(physician.get("examinations", limit=2, **query))
        listed, query = listed + page["examinations"], {"cursor": page["next"]}
    assert page["next"] is None
    newest_first = sorted(saved, key=lambda each: (each.saved_at, each.pk), reverse=True)
    assert [each["id"] for each in listed] == [str(each.pk) for each in newest_first]
    [only] = answer(physician.get("examinations", patient_id=saved[4].episode.patient_id))["examinations"]
    assert (only["id"], only["state"]) == (str(saved[4].pk), "withdrawn")


def test_a_fault_in_an_answer_puts_no_patient_into_the_log(physician, cast, monkeypatch, caplog):
    saved = save(cast.physician)
    monkeypatch.setattr(examinations, "_whole", lambda examination: {"name": ADA["name"]})
    physician.client.raise_request_exception = False
    assert physician.get(f"examinations/{saved.pk}").status_code == 500
    assert "Field required" in caplog.text
    assert "Ada" not in caplog.text
