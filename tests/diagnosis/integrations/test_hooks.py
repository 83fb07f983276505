"""CDS Hooks, called as the stand-in record system."""

import time
from datetime import timedelta

import jwt
import pytest
from django.utils import timezone

from tests.diagnosis.api.calling import answer
from tests.diagnosis.integrations.fhir.bundles import PATIENT, bundle, coded, suppressed
from tests.diagnosis.integrations.fhir.test_present_illness import SNOMED, condition

URL = "http://testserver/cds-services/appendicitis"
PAIN = "21522001"


def ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def call_with(*resources, **more):
    prefetch = {"patient": PATIENT, "conditions": bundle(*resources, patient=None), "encounters": None}
    return {"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "p"}, "prefetch": prefetch, **more}


def post(client, token, body):
    return client.post(URL, body, "application/json", headers={"Authorization": f"Bearer {token}"} if token else {})


def test_discovery_is_open_also_to_browsers(client, db):
    response = client.get("/cds-services")
    [service] = answer(response)["services"]
    assert (service["hook"], service["prefetch"]["patient"]) == ("patient-view", "Patient/{{context.patientId}}")
    assert response["Access-Control-Allow-Origin"] == "*"
    assert "Authorization" in client.options(URL)["Access-Control-Allow-Headers"]


def test_a_call_needs_a_fresh_jwt_of_a_listed_client_for_this_service(client, listed, unlisted):
    good = listed.signed(URL)
    claims = jwt.decode(good, options={"verify_signature": False})
    bad = [
        None,
        "not.a.jwt",
        unlisted.signed(URL),
        unlisted.signed(URL, iss=listed.address),
        listed.signed("http://testserver/cds-services"),
        listed.signed(URL, exp=int(time.time()) - 600),
        listed.signed(URL, jti=None),
        jwt.encode(claims, None, "none", {"kid": "demo"}),
        jwt.encode(claims, "k" * 48, "HS384", {"kid": "demo", "jku": f"{unlisted.address}/jwks"}),
    ]
    assert [post(client, token, call_with()).status_code for token in bad] == len(bad) * [401]
    assert [post(client, good, call_with()).status_code for _time in range(2)] == [200, 401]
    assert unlisted.asked == []


def test_only_a_present_abdominal_complaint_gives_a_card(client, listed):
    visit = {
        "resourceType": "Encounter",
        "status": "arrived",
        "period": {"start": ago(0.1)},
        "reasonCode": [coded(SNOMED, PAIN)],
    }
    icd = coded("http://fhir.de/CodeSystem/bfarm/icd-10-gm", "R10.3")
    present = [condition(PAIN, onsetDateTime=ago(1)), {**condition(PAIN, recordedDate=ago(0)), "code": icd}, visit]
    named = [
        coded("urn:oid:2.16.840.1.113883.6.90", "R1031"),
        coded(SNOMED, "47693006"),
        {"text": "Unterbauchschmerzen"},
    ]
    present += [{**visit, "reasonCode": [reason]} for reason in named]
    others = [
        condition(PAIN, onsetDateTime=ago(400), recordedDate=ago(0)),
        condition(PAIN, "resolved", onsetDateTime=ago(1)),
        condition(PAIN),
        condition("25064002", onsetDateTime=ago(1)),
        {**visit, "status": "finished"},
        {**visit, "reasonCode": [{"text": "Cough, no abdominal pain"}]},
        {**visit, "period": {"start": ago(400)}},
    ]
    assert answer(post(client, listed.signed(URL), call_with(*others))) == {"cards": []}
    for complaint in present:
        [card] = answer(post(client, listed.signed(URL), call_with(*others, complaint)))["cards"]
        assert card["links"] == [{"label": "Open Lexmed", "url": "http://testserver/smart/launch", "type": "smart"}]
        assert len(card["summary"]) < 140
        assert not any(word in str(card).lower() for word in ("home", "operat", "%"))


def test_what_was_not_prefetched_is_fetched_only_from_the_caller_s_server(client, listed, unlisted):
    call = call_with(context={"patientId": "acute"}, prefetch={}, fhirAuthorization=listed.grant("acute"))
    assert len(answer(post(client, listed.signed(URL), {**call, "fhirServer": listed.fhir_url}))["cards"]) == 1
    assert post(client, listed.signed(URL), {**call, "fhirServer": unlisted.fhir_url}).status_code == 412
    assert unlisted.asked == []


def test_a_first_page_without_a_complaint_is_not_taken_for_none(client, listed):
    call = call_with()
    call["prefetch"]["conditions"]["total"] = 1
    assert post(client, listed.signed(URL), call).status_code == 412


def test_what_the_server_withholds_is_no_failure_and_the_card_shows_each_doubt(client, listed):
    def cards(*resources):
        return answer(post(client, listed.signed(URL), call_with(*resources)))["cards"]

    pain, dental = condition(PAIN, onsetDateTime=ago(1)), suppressed("Dental findings are not released.")
    assert cards(dental) == cards(suppressed("")) == []
    assert cards(pain, dental)[0]["detail"].startswith("The form opens")
    assert "may not show: Earlier appendectomy" in cards(pain, suppressed("Medical history"))[0]["detail"]
    operated = {"resourceType": "Condition", "code": {"text": "s/p appendectomy [see](elsewhere)"}}
    assert r"“s/p appendectomy \[see\](elsewhere)”" in cards(pain, operated)[0]["detail"]


@pytest.mark.parametrize(
    "change", [{"hook": "order-sign"}, {"context": {"patientId": "q"}}, {"context": {"patientId": ".."}}]
)
def test_a_wrong_call_is_refused(client, listed, change):
    assert post(client, listed.signed(URL), call_with(**change)).status_code == 422
