"""An account manager alone reads no archive."""

import re

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.test import Client

from accounts import custody, links, people
from accounts.models import User
from diagnosis.api import tokens
from diagnosis.records.errors import Refused
from diagnosis.records.models import Patient
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover
from tests.support.archive import save
from tests.support.site import PASSWORD

THEIRS, OWN = "the manager's own choice", "the owner's new choice"


@pytest.fixture
def page(published, cast):
    return save(cast.physician, Identity("zqx")).episode.patient.get_absolute_url()


def signed_in(password):
    client = Client()
    assert client.post("/accounts/sign-in/", {"login": "physician", "password": password}).status_code == 302
    client.post("/accounts/confirm/", {"password": password})
    return client


def reset(path, password, **more):
    assert Client().post(path, {"password": password, "again": password, **more}).status_code == 302
    return signed_in(password)


def test_a_reset_opens_nothing_and_cannot_be_turned_into_a_key(page, cast):
    intruder = reset(links.issue_reset(cast.manager, cast.physician), THEIRS)
    for path in (page, "/patients/", "/patients/export/"):
        assert intruder.get(path).url == "/accounts/sealed/"
    for path in ("/accounts/archive-code/", "/accounts/deputy/", "/review/comments/"):
        assert intruder.get(path).status_code == 403
    token = tokens.issue(User.objects.get(username="physician"), "own", 7)
    assert Client().get("/api/v1/examinations", headers={"Authorization": f"Bearer {token}"}).status_code == 403
    for code in ("", "-", "GUESS"):
        intruder.post("/accounts/sealed/", {"archive_code": code, "password": OWN, "again": OWN})
    Authenticator.objects.create(user=cast.physician, type="totp", data={"secret": "A" * 32})
    Client().post(links.issue_reset(cast.manager, cast.physician), {"password": THEIRS, "again": THEIRS})
    assert User.objects.get(username="physician").sealed_at


def test_the_archive_code_reopens_it_once_and_shuts_the_intruder_out(page, cast):
    code = re.search(r'class="secret">([^<]+)', signed_in(PASSWORD).post("/accounts/archive-code/").text)[1]
    intruder = reset(links.issue_reset(cast.manager, cast.physician), THEIRS)
    Authenticator.objects.create(user=cast.physician, type="totp", data={"secret": "A" * 32})
    owner = reset(links.issue_reset(cast.manager, cast.physician), OWN, archive_code=code.lower().replace("-", " "))
    assert "zqx" in owner.get(page).text
    assert intruder.get(page).url.startswith("/accounts/sign-in/")
    assert not custody.is_code_of(User.objects.get(username="physician"), code)


def test_the_code_can_be_entered_after_the_reset(page, cast):
    code = custody.make_code(cast.physician)
    owner = reset(links.issue_reset(cast.manager, cast.physician), THEIRS)
    owner.post("/accounts/sealed/", {"archive_code": code, "password": OWN, "again": OWN})
    assert "zqx" in signed_in(OWN).get(page).text


def test_the_operator_reopens_it_without_a_code(page, cast, capsys):
    reset(links.issue_reset(cast.manager, cast.physician), THEIRS)
    call_command("reopen", "physician")
    assert "zqx" in reset(capsys.readouterr().out.strip(), OWN).get(page).text


def test_patients_move_only_to_the_deputy_or_by_the_operator_and_the_owner_is_told(page, cast):
    puppet = User.objects.create_user("puppet", is_physician=True)
    signed_in(PASSWORD).post("/accounts/deputy/", {"deputy": cast.colleague.pk})
    people.deactivate(cast.manager, cast.physician)
    with pytest.raises(Refused, match="only to the deputy"):
        handover.reassign(cast.manager, cast.physician, puppet)
    Client().post(links.issue_reset(cast.manager, cast.colleague), {"password": THEIRS, "again": THEIRS})
    with pytest.raises(Refused, match="not sealed"):
        handover.reassign(cast.manager, cast.physician, cast.colleague)
    call_command("reassign", "physician", "puppet")
    assert Patient.objects.get().owner == puppet
    people.reactivate(cast.manager, cast.physician)
    assert (
        "operator moved your patients to puppet"
        in Client().post("/accounts/sign-in/", {"login": "physician", "password": PASSWORD}, follow=True).text
    )
