from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from threading import Barrier

import pytest
from django.db import IntegrityError, connection, transaction
from django.http import Http404
from django.utils import timezone

from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.errors import AdviceNotSeen, Outdated, Refused
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.patients import Identity
from knowledge.clinical.advice import advise
from knowledge.clinical.values import InvalidFindings, read_findings
from lexmed import __version__
from tests.support.archive import CLASSIC, MILD, publish_again, save


def test_an_examination_keeps_what_was_typed_the_advice_and_the_versions(doctor, published):
    saved = Examination.objects.get(pk=save(doctor, estimate=0.7).pk)
    advice = advise(published, read_findings(published.catalogue, CLASSIC))
    assert saved.typed == CLASSIC
    assert saved.findings["leukocytes"] == "14 × 10⁹/L"
    assert saved.advice["probabilities"] == advice.probabilities
    assert saved.advice["shown"]["action"] == advice.action.label
    assert (saved.version_id, saved.costs, saved.software, saved.estimate) == (1, "standard", __version__, 0.7)


def test_a_saved_examination_cannot_be_edited(doctor):
    examination = save(doctor)
    examination.typed = {}
    with pytest.raises(IntegrityError), transaction.atomic():
        examination.save()
    with pytest.raises(TypeError):
        Examination.objects.update(typed={})
    assert Examination.objects.get().typed == CLASSIC


def test_the_same_submission_is_saved_once_even_after_new_knowledge(doctor):
    first = save(doctor, key="k", version_shown="1")
    publish_again()
    assert save(doctor, key="k", version_shown="1") == first
    assert Patient.objects.count() == 1


def test_the_same_key_with_other_content_or_from_another_author_is_not_dropped(doctor, cast):
    saved = {save(doctor, key="k"), save(doctor, typed=MILD, key="k"), save(cast.colleague, key="k")}
    assert len(saved) == Examination.objects.count() == 3


def test_advice_that_was_not_shown_is_not_stored(doctor):
    publish_again()
    with pytest.raises(AdviceNotSeen):
        save(doctor, version_shown="1")
    assert not Patient.objects.exists()


def at_once(*tasks):
    barrier = Barrier(len(tasks))

    def run(task):
        barrier.wait()
        try:
            return task()
        except Outdated as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


@pytest.mark.django_db(transaction=True)
def test_simultaneous_clicks_save_one_examination(doctor):
    (first,) = set(at_once(*[lambda: save(doctor, key="new")] * 4))
    (second,) = set(at_once(*[lambda: save(doctor, AddedResults(first), {**CLASSIC, "crp": "80"}, key="more")] * 4))
    assert (Patient.objects.count(), Episode.objects.get().latest, Examination.objects.count()) == (1, second, 2)


@pytest.mark.django_db(transaction=True)
def test_of_two_simultaneous_corrections_one_is_told_of_the_other(doctor):
    original = save(doctor)
    results = at_once(
        *(lambda crp=crp: save(doctor, Correction(original, "typo"), {**CLASSIC, "crp": crp}) for crp in ("5", "50"))
    )
    (refusal,) = [result for result in results if isinstance(result, Outdated)]
    assert refusal.newer == Examination.objects.current().get()


def test_a_correction_supersedes_with_a_reason_and_keeps_the_time(doctor):
    original = save(doctor, examined_at=timezone.now() - timedelta(hours=3))
    with pytest.raises(Refused, match="reason"):
        save(doctor, Correction(original, " "), MILD)
    correction = save(doctor, Correction(original, "wrong row"), MILD)
    assert list(Examination.objects.current()) == [correction]
    assert correction.examined_at == original.examined_at
    assert Episode.objects.get().decisive == correction


def test_added_results_know_which_findings_were_carried(doctor):
    first = save(doctor, typed=MILD)
    later = save(doctor, AddedResults(first), {"leukocytes": "6500", "rebound": "yes", "crp": "4"})
    assert set(later.carried) == set(MILD) - {"rebound", "leukocytes"}


def test_a_withdrawn_examination_no_longer_counts_and_cannot_be_built_on(doctor):
    examination = save(doctor)
    for _click in range(2):
        withdraw_examination(doctor, examination, "wrong patient")
    episode = Episode.objects.get()
    assert (episode.latest, episode.decisive, episode.follow_up_on, episode.sex) == (None, None, None, "")
    for target in (AddedResults(examination), Correction(examination, "why")):
        with pytest.raises(Refused, match="withdrawn"):
            save(doctor, target)


@pytest.mark.parametrize(
    ("day", "age", "accepted"),
    [(14, "22", True), (14, "22.9", True), (14, "23", False), (15, "23", True), (15, ">20", True), (15, "<20", False)],
)
def test_age_must_agree_with_the_birth_date_on_the_day_of_the_examination(doctor, day, age, accepted):
    def attempt():
        moment = datetime(2023, 6, day, 12, tzinfo=UTC)
        save(doctor, Identity(birth_date=date(2000, 6, 15)), {**CLASSIC, "age": age}, examined_at=moment)

    if accepted:
        attempt()
    else:
        with pytest.raises(Refused, match="birth date makes it"):
            attempt()
    assert Patient.objects.count() == accepted


@pytest.mark.parametrize(
    "details",
    [
        {"typed": {}},
        {"typed": {"temperature": "375"}},
        {"estimate": float("nan")},
        {"examined_at": timezone.now() + timedelta(days=1)},
        {"examined_at": datetime(26, 1, 1, tzinfo=UTC)},
        {"target": Identity(name="a\0b")},
        {"target": Identity(pseudonym="x" * 61)},
        {"target": Identity(birth_date=date(2999, 1, 1))},
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(doctor, details):
    with pytest.raises((Refused, InvalidFindings)):
        save(doctor, **details)
    assert not Patient.objects.exists()


def test_nobody_writes_to_another_physicians_patient(doctor, cast):
    mine = save(doctor)
    for target in (mine.episode.patient, mine.episode, AddedResults(mine), Correction(mine, "why")):
        with pytest.raises(Http404):
            save(cast.colleague, target)
    assert Examination.objects.count() == 1
