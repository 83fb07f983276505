from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.db import connection
from django.utils import timezone

from accounts import people
from accounts.models import AuditEntry, Policy
from diagnosis.api import limits, tokens
from diagnosis.api.models import Token, Usage
from diagnosis.api.problems import Problem
from tests.diagnosis.api.calling import Caller, answer


@pytest.fixture
def clock(monkeypatch):
    """Stands 45 seconds into a minute, with small allowances."""
    clock = SimpleNamespace(now=60_045.0)
    monkeypatch.setattr(limits, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(limits, "PER_MINUTE", 4)
    monkeypatch.setattr(limits, "PER_MINUTE_WITHOUT_TOKEN", 2)
    return clock


def test_a_token_is_stored_only_as_a_hash(physician):
    stored = str([list(model.objects.values()) for model in (Token, AuditEntry)])
    assert physician.secret.removeprefix(tokens.PREFIX) not in stored
    assert tokens.find(physician.secret)
    assert not tokens.find(Token.objects.get().digest)


def revoke(cast):
    tokens.revoke(Token.objects.get())


def expire(cast):
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def change_password(cast):
    cast.physician.set_password("another one altogether")
    cast.physician.save()


def deactivate_and_reactivate(cast):
    people.deactivate(cast.manager, cast.physician)
    people.reactivate(cast.manager, cast.physician)


@pytest.mark.parametrize("end", [revoke, expire, change_password, deactivate_and_reactivate])
def test_a_token_that_has_ended_opens_nothing(physician, cast, end):
    answer(physician.get("examinations"))
    end(cast)
    for path in ("examinations", "catalogue"):
        response = physician.get(path)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_has_the_roles_that_its_owner_has_now(physician, cast):
    people.set_roles(cast.manager, cast.physician, ["reviewer"])
    assert "Physician" in answer(physician.get("examinations"), 403)["detail"]
    assert AuditEntry.objects.filter(actor=cast.physician, action="refused", subject="api:examinations").exists()
    answer(physician.get("catalogue"))


def test_a_browser_s_sign_in_is_no_token(published, cast, client_of):
    assert client_of(cast.physician).get("/api/v1/examinations").status_code == 401


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer lexmed_ü", "Basic YTpi"])
def test_a_wrong_header_is_refused_even_where_none_is_needed(anyone, header):
    answer(anyone.get("catalogue", {"Authorization": header}), 401)


def test_a_calculator_behind_the_sign_in_puts_the_api_there_too(anyone, physician):
    Policy.objects.create(pk=1, calculator_needs_sign_in=True)
    answer(anyone.get("catalogue"), 401)
    for path in ("diagnose", "diagnose/batch", "fhir/risk-assessment"):
        answer(anyone.post(path, {}), 401)
    assert anyone.client.get("/api/").status_code == 302
    answer(physician.post("diagnose", {"findings": {}}))


def test_a_token_is_no_way_around_required_two_factor_codes(physician, cast):
    Policy.objects.create(pk=1, require_two_factor=True)
    assert "two-factor" in answer(physician.get("examinations"), 403)["detail"]
    TOTP.activate(cast.physician, generate_totp_secret())
    answer(physician.get("examinations"))


def test_the_rate_is_limited_by_account_until_the_next_minute(physician, cast, clock):
    second_token, colleague = Caller(cast.physician), Caller(cast.colleague)
    assert [caller.get("catalogue").status_code for caller in [physician, second_token] * 2] == [200] * 4
    refused = second_token.get("catalogue")
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    answer(colleague.get("catalogue"))
    clock.now += 15
    answer(physician.get("catalogue"))


def test_without_a_token_the_rate_is_limited_by_an_address_that_is_not_stored(anyone, physician, clock):
    assert [anyone.get("catalogue").status_code for _ in range(3)] == [200, 200, 429]
    answer(physician.get("catalogue"))
    answer(Caller(REMOTE_ADDR="127.0.0.2").get("catalogue"))
    assert "127.0.0" not in str(list(Usage.objects.values()))


def test_behind_a_proxy_each_address_has_a_limit_and_all_have_one_together(published, clock, settings):
    settings.PUBLIC = True

    def status(host):
        return Caller(HTTP_X_FORWARDED_FOR=f"192.0.2.{host}").get("catalogue").status_code

    assert [status(0) for _ in range(5)] == [200, 200, 429, 429, 429]
    assert [status(host) for host in range(1, 22)] == [200] * 18 + [429] * 3
    assert Usage.objects.count() == 1 + 19


def test_a_batch_counts_by_its_size(physician, clock):
    answer(physician.post("diagnose/batch", {"patients": [{"findings": {}}] * 30}))
    answer(physician.get("catalogue"), 429)


def test_the_largest_batch_fits_the_smallest_allowance():
    assert 1 + limits.MAX_BATCH // limits.PATIENTS_PER_REQUEST <= limits.PER_MINUTE_WITHOUT_TOKEN


def test_simultaneous_requests_cannot_overspend(transactional_db, cast, clock):
    def admitted(_):
        try:
            limits.spend(SimpleNamespace(user=cast.physician))
        except Problem:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(admitted, range(16))) == 4


def test_old_counts_are_purged(physician, clock):
    physician.get("catalogue")
    clock.now += 120
    physician.get("catalogue")
    limits.purge_usage()
    assert Usage.objects.get().minute == clock.now // 60


def test_a_body_is_read_up_to_the_size_limit(anyone):
    body = '{"findings": {}}'.ljust(limits.MAX_BYTES)
    answer(anyone.post("diagnose", body))
    assert str(limits.MAX_BYTES) in answer(anyone.post("diagnose", body + " "), 413)["detail"]


def test_a_misspelt_or_misplaced_parameter_is_refused(published, cast):
    caller = Caller(cast.physician)
    assert "patient" in answer(caller.get("examinations", patient="B-17"), 422)["detail"]
    assert "costs" in answer(caller.post("diagnose?costs=other", {"findings": {}}), 422)["detail"]
