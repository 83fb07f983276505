import time

import pytest
from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client

from accounts import links, lockout, people
from accounts.middleware import LAST_ACTIVE
from accounts.models import AuditEntry, Policy
from tests.support.full_disk import full_disk
from tests.support.site import PASSWORD


def sign_in(client, username, password=PASSWORD):
    return client.post("/accounts/sign-in/", {"login": username, "password": password})


def let_time_pass(client, minutes):
    session = client.session
    session[LAST_ACTIVE] = session.get(LAST_ACTIVE, time.time()) - 60 * minutes
    session.save()


def test_guessing_locks_the_account_but_not_others_at_the_same_address(cast, client):
    for username in "physician", "admin", "reviewer":
        for attempt in range(5):
            sign_in(client, username.upper() if attempt % 2 else username, "guess")
    assert "Too many failed" in sign_in(client, "physician").text
    assert sign_in(client, "Colleague ").status_code == 302


def test_guessing_codes_is_limited_too(cast, client):
    Authenticator.objects.create(user=cast.physician, type="totp", data={"secret": "A" * 32})
    sign_in(client, "physician")
    answers = [client.post("/accounts/sign-in/code/", {"code": "guess"}).text for _ in range(6)]
    assert ["Too many failed" in answer for answer in answers] == [False] * 5 + [True]


def test_a_password_typed_as_the_user_name_is_not_logged(cast, client):
    sign_in(client, PASSWORD)
    sign_in(client, "physician", "guess")
    assert list(AuditEntry.objects.order_by("pk").values_list("action", "subject")) == [
        ("sign_in_failed", ""),
        ("sign_in_failed", "account:physician"),
    ]


def test_activity_keeps_a_sign_in_alive_and_polling_does_not(published, cast, client_of):
    client = client_of(cast.physician)
    for _ in range(2):
        let_time_pass(client, 20)
        assert client.get("/accounts/").status_code == 200
    let_time_pass(client, 20)
    client.get("/advice/version/", headers={"X-Background": "1"})
    let_time_pass(client, 20)
    assert client.get("/accounts/").url.startswith("/accounts/sign-in/")
    assert AuditEntry.objects.filter(action="expired", actor=cast.physician).exists()


def test_htmx_is_told_to_reload_instead_of_being_given_the_sign_in_page(client, db):
    response = client.get("/accounts/", headers={"HX-Request": "true"})
    assert (response.status_code, response["HX-Refresh"]) == (401, "true")


def test_deactivation_ends_a_sign_in_for_good(cast, client_of):
    client = client_of(cast.physician)
    people.deactivate(cast.manager, cast.physician)
    assert sign_in(Client(), "physician").url == "/accounts/inactive/"
    people.reactivate(cast.manager, cast.physician)
    assert client.get("/accounts/").status_code == 302
    assert sign_in(Client(), "physician").url == "/"


def test_the_last_account_manager_stays(cast):
    with pytest.raises(ValidationError, match="last account manager"):
        people.deactivate(cast.manager, cast.manager)
    with pytest.raises(ValidationError, match="last account manager"):
        people.set_roles(cast.manager, cast.manager, ["physician"])
    cast.manager.refresh_from_db()
    assert cast.manager.manages_accounts


def test_a_site_can_require_two_factor(published, cast, client_of):
    client = client_of(cast.manager)
    client.post("/accounts/policy/", {"require_two_factor": "on", "idle_minutes": 30})
    assert client.get("/accounts/people/").url == "/accounts/two-factor/on/"
    Authenticator.objects.create(user=cast.manager, type="totp", data={"secret": "A" * 32})
    assert client.get("/accounts/people/").status_code == 200


def test_a_site_can_put_the_calculator_behind_sign_in_without_losing_findings(published, cast, client, client_of):
    Policy.objects.create(pk=1, calculator_needs_sign_in=True)
    for response in client.get("/"), client.post("/advice/", {"age": "23"}), client.get("/advice/version/"):
        assert response.url.startswith("/accounts/sign-in/")
    page = client.post("/", {"leukocytes": "13,4"}).text
    assert 'value="13,4"' in page
    assert 'id="appendicitis"' not in page
    assert 'id="appendicitis"' in client_of(cast.reviewer).post("/", {"leukocytes": "13,4"}).text


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/password/reset/", "/admin/"])
def test_there_is_no_open_sign_up_and_no_model_admin(client, db, path):
    assert client.get(path).status_code == 404


def lock_out(username):
    for _ in range(5):
        sign_in(Client(), username, "guess")


def test_a_known_browser_gets_past_a_lock_but_only_for_those_who_signed_in_there(cast, client):
    sign_in(client, "physician")
    client.post("/accounts/sign-out/")
    lock_out("physician")
    lock_out("colleague")
    assert "Try again in 5\xa0minutes" in sign_in(Client(), "physician").text
    assert "Too many failed" in sign_in(client, "colleague").text
    assert sign_in(client, "physician").status_code == 302
    client.post("/accounts/sign-out/")
    assert ["Too many failed" in sign_in(client, "physician", "guess").text for _ in range(6)][-2:] == [False, True]


def test_a_reset_lifts_the_lock(cast, client):
    lock_out("physician")
    client.post(links.issue_reset(cast.manager, cast.physician), dict.fromkeys(["password", "again"], PASSWORD))
    assert sign_in(client, "physician").status_code == 302


def test_the_code_page_names_the_wait_and_can_be_cancelled(cast, client):
    Authenticator.objects.create(user=cast.physician, type="totp", data={"secret": "A" * 32})
    sign_in(client, "physician")
    page = [client.post("/accounts/sign-in/code/", {"code": "guess"}).text for _ in range(6)][-1]
    assert "Try again in 5\xa0minutes" in page
    assert 'action="/accounts/sign-out/"' in page
    client.post("/accounts/sign-out/")
    assert client.get("/accounts/sign-in/").status_code == 200
    assert client.get("/accounts/sign-in/code/").status_code == 302


def test_unknown_names_are_locked_like_known_ones_and_add_few_rows(db, client, monkeypatch):
    assert ["Too many failed" in sign_in(client, "nobody").text for _ in range(6)] == [False] * 5 + [True]
    monkeypatch.setattr(lockout, "COUNTERS_FOR_UNKNOWN_NAMES", 2)
    for number in range(20):
        sign_in(client, f"nobody{number}")
    with connection.cursor() as cursor:
        cursor.execute("SELECT COUNT(*) FROM rate_limits")
        # Each of the three counters has a row for each of two rates, and one row spaces out the audit entries.
        assert cursor.fetchone()[0] <= 3 * 2 + 1
    assert AuditEntry.objects.count() == 1


@pytest.mark.parametrize(("idle_minutes", "is_signed_in"), [(0, True), (5, True), (600, False)])
def test_the_calculator_works_on_a_full_disk(published, cast, client_of, idle_minutes, is_signed_in):
    client = client_of(cast.physician)
    let_time_pass(client, idle_minutes)
    with full_disk():
        page = client.get("/")
        assert (page.status_code, page.wsgi_request.user.is_authenticated) == (200, is_signed_in)
        assert client.post("/advice/", {"age": "20"}).status_code == 200
        assert is_signed_in or client.get("/accounts/").url.startswith("/accounts/sign-in/")


def test_a_full_disk_is_not_blamed_on_failed_attempts(cast, client):
    with full_disk():
        assert "the disk may be full" in sign_in(client, "physician").text
