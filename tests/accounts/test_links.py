import re
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from accounts import links, people
from accounts.models import AuditEntry, Link, User
from accounts.roles import Role
from tests.support.site import PASSWORD

NEW = {"password": "a new and long passphrase", "again": "a new and long passphrase"}


def sign_in(username, password):
    client = Client()
    return client, client.post("/accounts/sign-in/", {"login": username, "password": password}, follow=True)


def test_the_first_link_makes_one_account_with_every_role(client, db):
    stale, path = links.first_account_link(), links.first_account_link()
    assert client.get(stale).status_code == 410
    assert client.post(path, {"username": "First", **NEW}).status_code == 302
    user = User.objects.get()
    assert (user.username, user.roles) == ("first", list(Role))
    assert client.session["_auth_user_id"] == str(user.pk)
    assert Client().post(path, {"username": "second", **NEW}).status_code == 410
    assert links.first_account_link() is None


def test_an_invitation_gives_its_roles_and_is_stored_only_as_a_hash(cast, client_of, client):
    page = client_of(cast.manager).post("/accounts/people/", {"name": "Newcomer", "roles": ["reviewer"]}).text
    path = re.search(r'id="link"[^>]*>http://testserver([^<]+)', page)[1]
    assert path.split("/")[-2] not in str([*Link.objects.values(), *AuditEntry.objects.values()])
    client.post(path, {"username": "newcomer", "roles": ["account_manager"], **NEW})
    assert User.objects.get(username="newcomer").roles == [Role.REVIEWER]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"username": "Physician", **NEW}, "is taken"),
        ({"username": "two words", **NEW}, "valid username"),
        ({"username": "new", "password": "short", "again": "short"}, "too short"),
        ({"username": "new", **NEW, "again": "another"}, "differ"),
    ],
)
def test_a_mistake_in_joining_does_not_use_up_the_link(cast, client, typed, message):
    path = links.invite(cast.manager, "", ["physician"])
    assert message in client.post(path, typed).text
    assert client.get(path).status_code == 200


@pytest.mark.parametrize("end", ["expiry", "revocation", "deactivation", "demotion"])
def test_an_invitation_ends(cast, client, end):
    people.set_roles(cast.manager, cast.admin, ["account_manager"])
    path = links.invite(cast.admin, "", ["physician"])
    {
        "expiry": lambda: Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        "revocation": lambda: links.revoke(cast.manager, Link.objects.get()),
        "deactivation": lambda: people.deactivate(cast.manager, cast.admin),
        "demotion": lambda: people.set_roles(cast.manager, cast.admin, ["reviewer"]),
    }[end]()
    assert client.post(path, {"username": "late", **NEW}).status_code == 410


def test_a_reset_link_is_no_invitation_nor_the_reverse(cast, client):
    assert client.get(links.issue_reset(cast.manager, cast.physician).replace("reset", "join", 1)).status_code == 410
    assert client.get(links.invite(cast.manager, "", []).replace("join", "reset", 1)).status_code == 410


def test_a_reset_works_once_ends_other_sign_ins_and_is_shown_at_every_sign_in(published, cast, client, client_of):
    elsewhere = client_of(cast.physician)
    path = links.issue_reset(cast.manager, cast.physician)
    client.post(path, NEW)
    assert "_auth_user_id" not in client.session
    assert client.post(path, NEW).status_code == 410
    assert elsewhere.get("/accounts/").status_code == 302
    assert "not correct" in sign_in("physician", PASSWORD)[1].text
    for _ in range(2):
        owner, page = sign_in("physician", NEW["password"])
        assert "manager issued a password reset for your account" in page.text
    assert "Password set through a reset link" in owner.get("/accounts/").text


def test_a_reset_never_clears_two_factor(cast, client):
    Authenticator.objects.create(user=cast.physician, type="totp", data={"secret": "A" * 32})
    client.post(links.issue_reset(cast.manager, cast.physician), NEW)
    intruder, page = sign_in("physician", NEW["password"])
    assert "Two-factor code" in page.text
    assert intruder.get("/accounts/").status_code == 302


def test_a_locked_out_site_is_rescued_from_the_command_line(cast, client, capsys):
    call_command("rescue")
    client.post(capsys.readouterr().out.strip(), {"username": "rescuer", **NEW})
    assert User.objects.get(username="rescuer").roles == [Role.ACCOUNT_MANAGER]
