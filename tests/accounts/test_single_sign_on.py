"""Against a real OpenID provider on loopback."""

import time
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import jwt
import pytest
import requests
from allauth.socialaccount.providers.oauth2.client import OAuth2Client
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from oidc_provider_mock import run_server_in_thread

from accounts import custody, links
from accounts.models import Link, Policy, User
from accounts.roles import Role
from diagnosis.api import tokens
from diagnosis.api.forms import TokenForm
from knowledge.errors import InputError
from lexmed.operations import choices
from tests.support.archive import save
from tests.support.browser import check_page
from tests.support.site import PASSWORD

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread() as server:
            yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def person(issuer, db, settings, monkeypatch):
    """Switches single sign-on on, and makes or changes people at the provider."""
    variables = {"ISSUER": issuer, "CLIENT_ID": "lexmed", "CLIENT_SECRET": "secret", "NAME": "Hospital"}
    for name, value in {**variables, "ROLES": "cn=surgery,dc=example=physician; it=account_manager"}.items():
        monkeypatch.setenv(f"LEXMED_OIDC_{name}", value)
    settings.SINGLE_SIGN_ON = choices.single_sign_on()

    def put(name="anna", roles=("cn=surgery,dc=example",), sub=None):
        sub = sub or str(uuid4())
        claims = {"preferred_username": name, "email": f"{name}@example.org", "email_verified": True, "roles": roles}
        requests.put(f"{issuer}/users/{sub}", json=claims).raise_for_status()
        return sub

    return put


def back_from_provider(client, sub, path="/accounts/sso/start/", **form):
    url = client.post(path, form).context["url"]
    assert "code_challenge_method=S256" in url
    response = requests.post(url, {"sub": sub}, allow_redirects=False)
    assert response.is_redirect, response.text
    return response.headers["Location"]


def sign_in(sub, **form):
    client = Client()
    client.get(back_from_provider(client, sub, **form))
    user = get_user(client)
    return user if user.is_authenticated else None


def connect(client, user, sub):
    client.post("/accounts/sign-in/", {"login": user.username, "password": PASSWORD})
    client.post("/accounts/confirm/", {"password": PASSWORD})
    client.get(back_from_provider(client, sub, "/accounts/sso/"))


@pytest.fixture
def vendor(monkeypatch):
    """Changes the provider's answers to those of another make. A claim of None is taken out of the ID token."""
    exchange, get = OAuth2Client.get_access_token, requests.Session.get

    def answer_with(userinfo=None, **changes):
        def token(*arguments, **options):
            answer = exchange(*arguments, **options)
            claims = jwt.decode(answer["id_token"], options={"verify_signature": False}) | changes
            return answer | {"id_token": jwt.encode({k: v for k, v in claims.items() if v is not None}, "k" * 32)}

        def fetch(session, url, **options):
            response = get(session, url, **options)
            if url.endswith("/userinfo") and isinstance(userinfo, int):
                response.status_code = userinfo
            elif url.endswith("/userinfo") and userinfo:
                kept = {name: response.json()[name] for name in userinfo}
                response.json = lambda: kept
            return response

        monkeypatch.setattr(OAuth2Client, "get_access_token", token)
        monkeypatch.setattr(requests.Session, "get", fetch)

    return answer_with


def test_it_is_off_by_default(client, db):
    assert "/sso/" not in client.get("/accounts/sign-in/").text


@pytest.mark.parametrize(
    ("name", "value"), [("ISSUER", "http://login.example"), ("CLIENT_ID", ""), ("ROLES", "a=doctor"), ("ROLES", "")]
)
def test_a_wrong_variable_stops_the_start(person, monkeypatch, name, value):
    monkeypatch.setenv(f"LEXMED_OIDC_{name}", value)
    with pytest.raises(InputError, match=f"LEXMED_OIDC_{name}"):
        choices.single_sign_on()


def test_the_claim_sets_the_roles_at_every_sign_in(person):
    assert sign_in(person(roles=["physician", "cn=surgery"])) is None
    assert not User.objects.exists()
    user = sign_in(sub := person())
    assert (user.username, user.roles, user.has_usable_password()) == ("anna", [Role.PHYSICIAN], False)
    assert sign_in(person("renamed", "it", sub)).roles == [Role.ACCOUNT_MANAGER]
    assert sign_in(person(roles=[], sub=sub)) is None
    assert User.objects.get().roles == []


def test_the_claim_may_be_nested(person, settings):
    options = replace(settings.SINGLE_SIGN_ON, claim="realm_access.roles")
    assert options.roles_in({"realm_access": {"roles": ["it"]}}) == [Role.ACCOUNT_MANAGER]
    assert options.roles_in({"realm_access": "it", "roles": ["it"]}) == []


@pytest.mark.parametrize(
    ("answers", "username"),
    [
        ({"userinfo": 401, "preferred_username": None, "unique_name": "HOSPITAL\\anna"}, "anna"),
        ({"userinfo": ["sub"], "preferred_username": None, "upn": "anna@example.org"}, "anna@example.org"),
        ({"userinfo": ["sub", "roles"]}, "anna"),
    ],
)
def test_the_id_token_is_enough(person, vendor, answers, username):
    vendor(given_name="Anna", family_name="Synthetic", **answers)
    user = sign_in(person())
    assert (user.username, user.name, user.roles) == (username, "Anna Synthetic", [Role.PHYSICIAN])


def test_a_claim_that_the_provider_left_out_takes_no_role_away_and_the_log_says_why(person, vendor, caplog):
    sign_in(sub := person())
    causes = {
        "too many groups": {"userinfo": ["sub"], "roles": None, "_claim_names": {"roles": "src1"}},
        "no user info": {"userinfo": 503, "roles": None},
        "Audience doesn't match": {"aud": "another"},
    }
    for cause, answers in causes.items():
        vendor(**answers)
        assert (sign_in(sub), User.objects.get().roles, cause in caplog.text) == (None, [Role.PHYSICIAN], True)
    vendor(userinfo=["sub"], roles=None, _claim_names={"groups": "src1"})
    assert (sign_in(sub), User.objects.get().roles) == (None, [])
    assert "there is no claim roles" in caplog.text
    assert "anna" not in caplog.text


def test_a_matching_name_opens_no_account(person, cast):
    sub = person("Physician")
    assert sign_in(sub) is None
    assert sign_in(sub, separate="1").username == "physician-2"


def test_the_same_subject_of_another_issuer_is_a_stranger(person, settings, issuer):
    first = sign_in(sub := person())
    settings.SINGLE_SIGN_ON = replace(settings.SINGLE_SIGN_ON, issuer=issuer.replace("127.0.0.1", "localhost"))
    assert sign_in(sub, separate="1").pk != first.pk


def test_an_identity_joins_an_account_from_inside_it_and_only_one(person, cast, client):
    connect(client, cast.physician, sub := person())
    connect(Client(), cast.colleague, sub)
    assert sign_in(sub) == cast.physician
    client.post("/accounts/sso/", {"disconnect": "1"})
    assert sign_in(sub) != cast.physician


def test_an_open_screen_is_not_enough_to_connect(person, cast, client_of):
    client = client_of(cast.physician)
    assert client.post("/accounts/sso/")["Location"].startswith("/accounts/confirm/")
    client.get(back_from_provider(client, sub := person(), process="connect"))
    assert sign_in(sub) != cast.physician


def test_an_answer_for_another_browser_signs_nobody_in(person, client):
    response = client.get(back_from_provider(Client(), person()), follow=True)
    assert "did not succeed" in response.text
    assert not User.objects.exists()


def test_a_deactivated_account_stays_shut(person):
    sign_in(sub := person())
    User.objects.update(is_active=False)
    assert sign_in(sub) is None


def test_two_factor_codes_are_still_asked_for(person):
    from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

    TOTP.activate(sign_in(sub := person()), generate_totp_secret())
    assert sign_in(sub) is None


def test_an_account_without_a_password_can_set_up_required_codes(person, client):
    Policy(pk=1, require_two_factor=True).save()
    response = client.get(back_from_provider(client, person()), follow=True)
    assert (response.status_code, response.request["PATH_INFO"]) == (200, "/accounts/two-factor/on/")


def test_a_token_needs_a_fresh_sign_in(person, client):
    client.get(back_from_provider(client, person()))
    form = {"name": "a", "days": TokenForm().fields["days"].initial}
    assert client.post("/api/tokens/", form).context["secret"]
    User.objects.update(last_login=timezone.now() - timedelta(minutes=6))
    assert client.post("/api/tokens/", form).context["secret"] is None


def test_a_token_opens_the_archive_only_while_the_provider_keeps_confirming_the_role(person, published, cast):
    def answer(token, path="/api/v1/examinations"):
        return Client().get(path, headers={"Authorization": f"Bearer {token}"})

    def let_pass(days):
        User.objects.update(last_login=timezone.now() - timedelta(days=days))

    token = tokens.issue(sign_in(sub := person()), "dashboard", 365)
    let_pass(29)
    assert answer(token).status_code == 200
    let_pass(31)
    assert (answer(token).status_code, "30 days" in answer(token).json()["detail"]) == (403, True)
    assert answer(token, "/api/v1/catalogue").status_code == 200
    assert answer(tokens.issue(cast.physician, "of an account with a password", 365)).status_code == 200
    sign_in(sub)
    assert answer(token).status_code == 200
    let_pass(31)
    sign_in(person(roles=[], sub=sub))
    assert answer(token).status_code == 403


@pytest.mark.parametrize("asked_at", [1_000_000_000, None])
def test_a_provider_that_remembers_the_browser_gives_no_fresh_sign_in(person, vendor, client, asked_at):
    form, sub = {"name": "a", "days": TokenForm().fields["days"].initial}, person()
    vendor(auth_time=asked_at)
    for _attempt in ("the usual sign-in", "one with prompt=login taken out of the address"):
        client.get(back_from_provider(client, sub))
        refused = client.post("/api/tokens/", form)
        assert (refused.context["secret"], "Sign in again" in refused.text) == (None, True)
    assert "did not confirm a fresh sign-in" in refused.text
    assert "prompt" not in Client().post("/accounts/sso/start/").context["url"]
    asked = client.post("/accounts/sso/start/").context["url"]
    assert ("prompt=login" in asked, "max_age=0" in asked) == (True, True)
    vendor(auth_time=int(time.time()))
    sign_in(sub)  # in another browser
    assert client.post("/api/tokens/", form).context["secret"] is None
    assert client.get(back_from_provider(client, sub, next="/api/tokens/")).url == "/api/tokens/"
    assert client.post("/api/tokens/", form).context["secret"]


def test_a_manager_cannot_give_such_an_account_a_password(person, cast, client_of):
    user = sign_in(person())
    assert client_of(cast.manager).post(f"/accounts/people/{user.pk}/reset/").status_code == 403
    assert not Link.objects.exists()


def test_a_reset_removes_the_identity_that_an_intruder_may_have_connected(person, cast, client):
    connect(client, cast.physician, sub := person())
    links.issue_reset(cast.manager, cast.physician)
    links.reset_password(Link.objects.get(), cast.physician, PASSWORD)
    assert sign_in(sub) != cast.physician


def test_an_identity_connected_under_the_seal_opens_nothing_and_goes_with_it(person, published, cast, client):
    page, code = save(cast.physician).get_absolute_url(), custody.make_code(cast.physician)
    new = {"password": f"{PASSWORD}!", "again": f"{PASSWORD}!"}
    Client().post(links.issue_reset(cast.manager, cast.physician), {"password": PASSWORD, "again": PASSWORD})
    connect(Client(), cast.physician, sub := person())
    intruder = Client()
    intruder.get(back_from_provider(intruder, sub))
    assert intruder.get(page).url == "/accounts/sealed/"
    client.post("/accounts/sign-in/", {"login": "physician", "password": PASSWORD})
    client.post("/accounts/sealed/", {"archive_code": code, **new})
    client.post("/accounts/sign-in/", {"login": "physician", **new})
    assert client.get(page).status_code == 200
    assert intruder.get(page).url.startswith("/accounts/sign-in/")
    assert sign_in(sub) != cast.physician


def test_the_operator_gives_such_an_account_a_password_and_its_patients(person, published, client, capsys):
    page = save(sign_in(person())).get_absolute_url()
    call_command("reopen", "anna")
    client.post(capsys.readouterr().out.strip(), {"password": PASSWORD, "again": PASSWORD})
    client.post("/accounts/sign-in/", {"login": "anna", "password": PASSWORD})
    assert client.get(page).status_code == 200


def test_naming_a_deputy_needs_a_fresh_sign_in(person, cast, client):
    client.get(back_from_provider(client, person()))
    client.post("/accounts/deputy/", {"deputy": cast.colleague.pk})
    User.objects.update(last_login=timezone.now() - timedelta(minutes=6))
    assert "sign in again" in client.post("/accounts/deputy/", {"deputy": cast.physician.pk}, follow=True).text
    assert User.objects.get(username="anna").deputy == cast.colleague


def test_a_provider_that_is_down_gives_a_message(person, client, settings, issuer):
    settings.SINGLE_SIGN_ON = replace(settings.SINGLE_SIGN_ON, issuer=f"{issuer}/gone")
    assert "did not succeed" in client.post("/accounts/sso/start/", follow=True).text


def test_signing_in_with_a_browser_returns_to_the_page_that_was_asked_for(open_browser, person, issuer):
    page = open_browser()
    # The provider's own page wants a style sheet from the internet.
    page.route(lambda url: url.startswith("https://"), lambda route: route.abort())
    page.goto("/accounts/")
    check_page(page)
    page.get_by_role("button", name="Continue with Hospital").click()
    page.get_by_placeholder("sub").fill(person())
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Single sign-on").click()
    page.get_by_text("This account is connected to Hospital").wait_for()
    check_page(page)
