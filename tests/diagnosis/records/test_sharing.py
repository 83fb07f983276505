from datetime import timedelta

import pytest
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from accounts import custody
from accounts.models import AuditEntry
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import Correction
from diagnosis.records.errors import Refused
from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Episode, Examination, Share
from diagnosis.records.ownership import visible_episodes
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover, shares, teams
from tests.support.archive import MILD, Form, confirm, save


@pytest.fixture
def team(doctor, cast):
    team = teams.found_team(doctor, "Surgery")
    teams.add_member(doctor, team, cast.colleague)
    return team


def test_a_colleague_works_on_the_shared_episode_under_their_own_name_and_sees_no_other(
    doctor, cast, team, signed_in, client_of
):
    earlier, colleague = save(doctor, Identity("Bed 4"), MILD), client_of(cast.colleague)
    confirm(doctor, earlier, "other", "follow_up", "Zz-earlier-diagnosis")
    first = save(doctor, earlier.episode.patient)
    assert board_of(cast.colleague) == []
    signed_in.post(reverse("records:share", args=[first.episode_id]), {"parties": team.reference})
    assert [(row.pseudonym, row.owner) for row in board_of(cast.colleague)] == [("Bed 4", doctor)]
    page = colleague.get(first.episode.patient.get_absolute_url()).text
    assert [
        text for text in ("Zz-earlier", str(earlier.pk), "/erase/", f"{first.episode_id}/release/") if text in page
    ] == []
    assert colleague.get(earlier.get_absolute_url()).status_code == 404

    Form.at(colleague, reverse("records:add_results", args=[first.pk])).send({"crp": "40 mg/l"})
    results = Examination.objects.get(author=cast.colleague)
    record_action(cast.colleague, results, "operation")
    save(cast.colleague, Correction(results, "typo"), {"crp": "44 mg/l"})
    with pytest.raises(Http404):
        save(cast.colleague, Correction(first, "not mine"), {"age": "24"})
    assert [(row.stage, row.owner) for row in board_of(doctor)] == [("theatre", doctor)]

    form = Form.at(colleague, reverse("records:re_examine", args=[first.episode_id]))
    signed_in.post(reverse("records:share", args=[first.episode_id]))
    refused = form.send({"crp": "123 mg/l"})
    assert (refused.status_code, "123" in refused.text, board_of(cast.colleague)) == (404, True, [])
    entries = AuditEntry.objects.filter(action__startswith="shar").order_by("pk")
    subject = f"{first.episode.patient} → {team.reference}"
    assert [(e.action, e.subject) for e in entries] == [("shared", subject), ("sharing_ended", subject)]
    assert AuditEntry.objects.filter(actor=cast.colleague, action="viewed", subject=first.episode.patient).exists()


def test_a_standing_choice_covers_those_in_care_and_new_ones_and_outlasts_a_hand_over(doctor, cast, team, signed_in):
    over, in_care = save(doctor), save(doctor)
    confirm(doctor, over)
    signed_in.post(reverse("records:sharing"), {"parties": team.reference})
    new = save(doctor)
    assert set(visible_episodes(cast.colleague)) == {in_care.episode, new.episode}
    handover.offer(doctor, new.episode.patient, cast.colleague)
    handover.answer(cast.colleague, new.episode.patient_id, accept=True)
    signed_in.post(reverse("records:sharing"))
    assert set(visible_episodes(cast.colleague)) == {new.episode}
    assert {row.owner for row in board_of(doctor)} == {doctor, cast.colleague}


def test_a_colleague_is_asked_before_entering_a_shared_patient_a_second_time(doctor, cast, client_of):
    episode, typed = save(doctor, Identity("Bed 4", "Ada Marker")).episode, {"age": "23", "record-name": "Ada Marker"}
    shares.share_episode(doctor, episode, [cast.colleague])
    page = Form.at(client_of(cast.colleague), "/patients/new/").sent_back(typed).page
    assert (f"{episode.pk}/re-examine/" in page, "/new-episode/" in page) == (True, False)
    assert Form.at(client_of(cast.colleague), "/patients/new/").send(typed | {"record-name": "Bea"}).status_code == 302
    shares.share_episode(doctor, episode, [])
    assert Form.at(client_of(cast.colleague), "/patients/new/").send(typed).status_code == 302


def test_sharing_ends_a_week_after_the_outcome(doctor, cast, monkeypatch):
    examination, start = save(doctor), timezone.now()
    shares.share_episode(doctor, examination.episode, [cast.colleague])
    assert Share.objects.get().ends_at is None
    confirm(cast.colleague, examination)
    for days, is_visible in (6.9, True), (7.1, False):
        monkeypatch.setattr(timezone, "now", lambda days=days: start + timedelta(days=days))
        assert visible_episodes(cast.colleague).exists() == is_visible
    shares.purge_expired()
    assert (Share.objects.exists(), AuditEntry.objects.get(action="sharing_ended").actor) == (False, None)


def test_one_who_leaves_a_team_loses_its_patients_and_takes_their_own_along(doctor, cast, team, signed_in):
    for physician in doctor, cast.colleague:
        shares.set_standing_shares(physician, [team])
        save(physician)
    assert len(board_of(doctor)) == 2
    teams.remove_member(doctor, team, cast.colleague)
    save(cast.colleague)
    assert [{row.owner for row in board_of(each)} for each in (doctor, cast.colleague)] == [{doctor}, {cast.colleague}]
    assert "Removed by physician" in signed_in.get(team.get_absolute_url()).text
    with pytest.raises(Http404):
        teams.add_member(cast.colleague, team, cast.colleague)


def test_an_account_manager_finds_no_way_into_a_team(doctor, cast, team, client_of):
    episode = save(doctor).episode
    shares.share_episode(doctor, episode, [team])
    cast.manager.is_physician = True
    cast.manager.save()
    joining = {"colleague": cast.manager.pk}
    assert client_of(cast.manager).post(team.get_absolute_url(), joining).status_code == 404
    with pytest.raises(Refused):
        shares.share_episode(doctor, episode, [teams.found_team(cast.manager, "Surgery")])

    custody.seal(cast.colleague)  # as when the manager uses a reset link for a member's account
    taken_over = client_of(cast.colleague)
    answers = [taken_over.post(team.get_absolute_url(), joining)]
    answers += map(taken_over.get, ("/patients/board/", "/patients/board/wall/", episode.patient.get_absolute_url()))
    assert {answer.url for answer in answers} == {reverse("accounts:sealed")}
    assert (visible_episodes(cast.manager).exists(), Episode.objects.count()) == (False, 1)
