"""SMART App Launch, over HTTP against the stand-in record system."""

import re
import time
from base64 import b64encode
from datetime import datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.core.cache import cache
from django.http import HttpResponse, HttpResponseRedirect, JsonResponse
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import Policy
from diagnosis.integrations.systems import RecordSystem, origin_of, read_systems
from diagnosis.records.models import Patient
from knowledge.base.catalogue import HOME, OPERATE
from knowledge.errors import InputError
from lexmed.demo.standin.server import StandIn
from tests.diagnosis.integrations.fhir.bundles import bundle, measured, observation, suppressed, validate
from tests.support.archive import Form
from tests.support.browser import check_page
from tests.support.record_system import record_system
from tests.support.site import PASSWORD

PERSON = {"age", "sex"}
LABS = {"temperature", "leukocytes", "neutrophils", "crp"}


def authorize(client, system, patient):
    away = client.get("/smart/launch", {"iss": system.fhir_url, "launch": patient})
    return requests.get(away["Location"], allow_redirects=False).headers["Location"]


def launch(client, system, patient="acute"):
    return client.get(authorize(client, system, patient), follow=True)


def filled(response):
    return {name: reading.value for name, reading in response.context["entry"].readings.items()}


def test_a_launch_follows_the_pages_and_fills_in_today_s_values_with_time_and_origin(client, listed):
    response = launch(client, listed)
    expected = {"age": 23, "sex": "male", "temperature": 38.2, "leukocytes": 14.2, "neutrophils": 84, "crp": 46}
    assert filled(response) == expected
    assert sum("code" in request.GET for request in listed.asked if request.path == "/fhir/Observation") == 3
    [count] = [each for each in response.context["record"].filled if each.reading.finding.name == "leukocytes"]
    assert count.origin == "Observation/1-6"
    assert f"{count.time} · Observation/1-6" in response.text


@pytest.mark.parametrize(
    ("patient", "names", "text"),
    [
        ("old-values", PERSON, "not of the present illness"),
        ("clotted", PERSON | LABS - {"leukocytes"}, "no earlier value stands in"),
        ("pregnant", PERSON | LABS | {"pregnant"}, "no figure in pregnancy"),
        ("operated", PERSON | {"appendectomy"}, "gives no figure after an appendectomy"),
    ],
)
def test_the_form_holds_only_what_is_true_today(client, listed, patient, names, text):
    response = launch(client, listed, patient)
    assert set(filled(response)) == names
    assert text in response.text


def test_a_value_in_a_wrong_unit_blocks_the_older_and_spares_the_rest(client, listed):
    found = listed.charts()["acute"].resources[1:]
    found[5]["valueQuantity"]["code"] = "mmol/L"
    page = {"resourceType": "Bundle", "entry": [{"resource": each} for each in found]}
    listed.instead["/fhir/Observation"] = lambda request: JsonResponse(page)
    assert set(filled(launch(client, listed))) == PERSON | LABS - {"leukocytes"}


def sent_with(response, findings):
    return {**response.context["record"].typed, **findings}


def advised(client, findings):
    action = client.post("/", findings).context["briefing"].advice.action
    return action and action.name


@pytest.mark.parametrize(("patient", "withheld"), [("old-values", set()), ("clotted", {"home"}), ("", {"home", "ill"})])
def test_a_record_in_doubt_withholds_advice_until_it_is_checked(client, listed, patient, withheld):
    if not patient:
        listed.instead["/fhir/Procedure"] = lambda request: HttpResponse(status=403)
    response = launch(client, listed, patient or "acute")
    examples = response.context["examples"]
    plain = {advised(client, each.findings): dict(each.findings) for each in examples}
    catalogue = response.context["briefing"].advice.catalogue
    for kind, group in {"home": HOME, "ill": OPERATE}.items():
        action = next(each.name for each in catalogue.actions_in([group]) if each.name in plain)
        findings = {"filled-from": response.context["record"].typed["filled-from"], **plain[action]}
        assert advised(client, findings) == (None if kind in withheld else action)
        assert advised(client, {**findings, "filled-checked": "yes"}) == action


def test_a_value_from_before_the_pain_gives_no_advice_until_it_is_replaced(client, listed):
    response = launch(client, listed, "clotted")

    def refused(**findings):
        return set(client.post("/", sent_with(response, findings)).context["entry"].errors)

    assert refused(pain_hours="10") == set()
    assert refused(pain_hours="8") == LABS - {"leukocytes"}
    assert refused(pain_hours="8", temperature="38", neutrophils="") == {"crp"}


def test_a_record_in_doubt_is_saved_only_once_it_is_checked(listed, cast, client_of):
    client = client_of(cast.physician)
    response = launch(client, listed, "clotted")
    stamp = re.search(r'name="record-stamp" value="([^"]+)"', response.text)[1]
    findings = sent_with(response, {"record-stamp": stamp, "shown-version": response.context["version"]})
    refusal = client.post(reverse("records:new"), findings)
    assert "leaves something open" in str(refusal.context["form"].errors)
    assert client.post(reverse("records:new"), {**findings, "filled-checked": "yes"}).status_code == 302


def test_a_pregnancy_of_someone_registered_as_male_opens_the_form_for_mending(client, listed):
    patient = {**listed.charts()["pregnant"].patient, "gender": "male"}
    listed.instead["/fhir/Patient/pregnant"] = lambda request: JsonResponse(patient)
    response = launch(client, listed, "pregnant")
    assert set(filled(response)) == PERSON | LABS | {"pregnant"}
    assert "contradict each other" in response.context["entry"].errors["pregnant"]


def test_an_unlisted_system_is_never_asked(client, listed, unlisted):
    response = client.get("/smart/launch", {"iss": unlisted.fhir_url, "launch": "acute"})
    assert (response.status_code, unlisted.asked) == (400, [])


def test_a_newer_result_without_a_code_is_shown_and_no_older_one_stands_in(client, listed):
    response = launch(client, listed, "uncoded")
    assert set(filled(response)) == PERSON | LABS - {"crp"}
    assert "“CRP (POCT): 120 mg/L”" in response.text
    assert response.context["entry"].origin.grave


def test_a_gap_is_judged_by_what_it_could_hide(client, listed):
    def warnings_with(kind, answer):
        listed.instead = {f"/fhir/{kind}": answer}
        response = launch(client, listed)
        assert set(filled(response)) == PERSON | LABS
        assert response.context["entry"].origin.grave == bool(response.context["record"].warnings)
        return " ".join(response.context["record"].warnings)

    def remarking(text):
        entries = [{"resource": each} for each in (*listed.charts()["acute"].resources[1:], suppressed(text))]
        return lambda request: JsonResponse({"resourceType": "Bundle", "entry": entries})

    def refusing(parameter):
        def answer(request):
            asked = {"code", "category"} & set(request.GET)
            return HttpResponse(status=400) if asked == parameter else StandIn.answer(listed, request)

        return answer

    assert warnings_with("Observation", remarking("Client not authorized for Observation - Genomics")) == ""
    assert "Outside Labs" in warnings_with("Observation", remarking("Not authorized for Observation - Outside Labs"))
    assert warnings_with("Procedure", lambda request: HttpResponse(status=403)).endswith("show: Earlier appendectomy.")
    assert warnings_with("Observation", refusing(set())) == ""
    assert "newer values may be missing" in warnings_with("Observation", refusing({"category"}))


def test_the_reason_for_the_visit_is_read_if_the_server_gives_it(client, listed):
    visit = {"resourceType": "Encounter", "status": "arrived", "reasonCode": [{"text": "Pain, s/p appendectomy"}]}
    page = {"resourceType": "Bundle", "entry": [{"resource": visit}]}
    listed.instead["/fhir/Encounter"] = lambda request: JsonResponse(page)
    assert "“Pain, s/p appendectomy”" in launch(client, listed).text
    listed.instead["/fhir/Encounter"] = lambda request: HttpResponse(status=403)
    assert launch(client, listed).context["record"].warnings == []


def test_a_scope_that_is_not_granted_is_named(client, listed):
    back = authorize(client, listed, "acute")
    assert "patient/Encounter.read" in client.get(f"{back}&error=invalid_scope").text


@pytest.mark.parametrize("patient", ["acute", "uncoded"])
def test_a_doubt_that_arises_while_the_form_is_open_withholds_advice_too(client, listed, patient):
    opened = launch(client, listed, patient)
    listed.instead["/fhir/Procedure"] = lambda request: HttpResponse(status=403)
    again = client.post(opened.request["PATH_INFO"], sent_with(opened, {"filled-checked": "yes"}))
    assert [doubt.grave for doubt in again.context["entry"].origin.doubts] == [True]


def test_a_doubt_goes_along_into_a_known_patient_s_record(listed, cast, client_of):
    physician = client_of(cast.physician)
    Form(physician, launch(physician, listed)).send(to="/patients/new/")
    episode = Patient.objects.get().episodes.get()
    listed.instead["/fhir/Procedure"] = lambda request: HttpResponse(status=403)
    opened = launch(physician, listed)
    for name, key in {
        "re_examine": episode.pk,
        "add_results": episode.latest_id,
        "new_episode": episode.patient_id,
    }.items():
        form = Form(physician, opened).sent_back({"record-continue": ""}, to=reverse(f"records:{name}", args=[key]))
        refusal = form.send({"rebound": "yes"})
        assert "leaves something open" in str(refusal.context["form"].errors)
        assert "show: Earlier appendectomy" in refusal.text


def test_a_second_launch_undoes_nothing_that_the_physician_has_found_since(listed, cast, client_of):
    chart = listed.charts()["acute"]
    hour_ago = (timezone.now() - timedelta(hours=1)).isoformat()
    results = [observation("82810-3", hour_ago, valueString="no"), measured("8310-5", 98.4, "[degF]", hour_ago)]
    page = bundle(*({**each, "subject": None} for each in results), patient=None)
    listed.instead["/fhir/Patient/acute"] = lambda request: JsonResponse({**chart.patient, "gender": "female"})
    listed.instead["/fhir/Observation"] = lambda request: JsonResponse(page)
    physician = client_of(cast.physician)
    first = Form(physician, launch(physician, listed))
    assert (first.values["pregnant"], first.values["temperature"]) == ("no", "98.4")
    first.send({"pregnant": "yes", "temperature": "39.1"}, to="/patients/new/")

    episode = Patient.objects.get().episodes.get()
    for address in (
        reverse("records:re_examine", args=[episode.pk]),
        reverse("records:add_results", args=[episode.latest_id]),
    ):
        again = Form(physician, launch(physician, listed)).sent_back({"record-continue": ""}, to=address)
        assert again.send({"rebound": "yes"}).status_code == 302
        findings = Patient.objects.get().episodes.get().latest.present.findings
        assert findings["pregnant"] == "yes"
        assert findings.get("temperature") in (None, "39.1 °C")


def test_a_value_keeps_its_time_however_long_the_form_was_open(listed, cast, client_of, monkeypatch):
    physician = client_of(cast.physician)
    earlier = timezone.now() - timedelta(minutes=20)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: earlier)
        opened = launch(physician, listed)
    [shown] = [each.time for each in opened.context["record"].filled if each.reading.finding.name == "crp"]
    Form(physician, opened).send(to="/patients/new/")
    saved = datetime.fromisoformat(Patient.objects.get().episodes.get().latest.times["crp"])
    assert f"{timezone.localtime(saved):%Y-%m-%d %H:%M}" == shown


def test_the_audience_is_the_issuer_as_it_was_sent(client, listed):
    away = client.get("/smart/launch", {"iss": f"{listed.fhir_url}/"})["Location"]
    assert parse_qs(urlsplit(away).query)["aud"] == [f"{listed.fhir_url}/"]


@pytest.mark.parametrize("expected", [b"lexmed-demo:a+b/c=", b"lexmed-demo:a%2Bb%2Fc%3D"])
def test_a_secret_is_taken_by_servers_that_decode_it_and_by_those_that_do_not(client, listed, settings, expected):
    def token(request):
        right = request.headers["Authorization"] == f"Basic {b64encode(expected).decode()}"
        return StandIn.answer(listed, request) if right else HttpResponse(status=401)

    settings.RECORD_SYSTEMS = (RecordSystem(**listed.listing, client_secret="a+b/c="),)
    listed.instead["/token"] = token
    assert client.get(authorize(client, listed, "acute")).status_code == 302


@pytest.mark.parametrize(("stated", "kept"), [(570, 570), ("570", 570), (3600, 1800), (None, 1800)])
def test_a_token_is_kept_no_longer_than_it_lasts(client, listed, stated, kept):
    answer = {**listed.grant("acute"), "patient": "acute", "expires_in": stated}
    listed.instead["/token"] = lambda request: JsonResponse(answer)
    cookies = client.get(authorize(client, listed, "acute")).cookies
    assert [cookie["max-age"] for name, cookie in cookies.items() if name.startswith("launch-")] == [kept]


@pytest.mark.parametrize("endpoint", ["authorization_endpoint", "token_endpoint"])
def test_discovery_cannot_lead_to_an_unlisted_server(client, listed, unlisted, endpoint):
    configuration = {**listed.configuration(), endpoint: unlisted.address}
    listed.instead["/fhir/.well-known/smart-configuration"] = lambda request: JsonResponse(configuration)
    assert client.get("/smart/launch", {"iss": listed.fhir_url}).status_code == 502
    assert unlisted.asked == []


@pytest.mark.parametrize("fault", ["next", "redirect", "endless", "total", "refused", "garbled", "large", "slow"])
def test_a_search_that_fails_fills_in_no_measurement(client, listed, unlisted, monkeypatch, fault):
    page = listed.search("acute", "Observation", 5)
    whole = {**page, "total": 3}

    def leading_to(url):
        return JsonResponse({**whole, "link": [{"relation": "next", "url": url}]})

    answers = {
        "next": lambda request: leading_to(f"{unlisted.fhir_url}/Observation"),
        "redirect": lambda request: HttpResponseRedirect(f"{unlisted.fhir_url}/Observation"),
        "endless": lambda request: leading_to(f"{listed.fhir_url}/Observation"),
        "total": lambda request: JsonResponse(page),
        "refused": lambda request: HttpResponse(status=403),
        "garbled": lambda request: HttpResponse("<html>"),
        "large": lambda request: JsonResponse({**whole, "id": "a" * 200_000}),
        "slow": lambda request: time.sleep(1.2) or JsonResponse(whole),
    }
    listed.instead["/fhir/Observation"] = answers[fault]
    monkeypatch.setattr("diagnosis.integrations.client.MAX_PAGES", 5)
    monkeypatch.setattr("diagnosis.integrations.client.MAX_RECORD_BYTES", 100_000)
    monkeypatch.setattr("diagnosis.integrations.client.SECONDS", 1 if fault == "slow" else 20)
    response = launch(client, listed)
    assert set(filled(response)) == PERSON
    assert "could not be read in full" in response.text
    assert unlisted.asked == []


def test_a_redirect_within_the_server_is_followed(client, listed):
    listed.instead["/fhir/Patient/acute"] = lambda request: HttpResponseRedirect("/fhir/Patient/acute/_history/1")
    assert set(filled(launch(client, listed))) == PERSON | LABS


def test_another_patient_s_record_is_not_shown(client, listed):
    listed.instead["/fhir/Patient/acute"] = lambda request: JsonResponse(listed.charts()["well"].patient)
    assert launch(client, listed).status_code == 502


def test_a_launch_opens_only_in_its_browser_once_and_until_signing_out(listed, cast, client_of):
    client = client_of(cast.physician)
    back = authorize(client, listed, "acute")
    assert Client().get(back).status_code == 400
    form = client.get(back)["Location"]
    assert client.get(back).status_code == 400
    assert Client().get(form).status_code == 400
    assert "Synthetic 1" in client.get(form).text
    client.post("/accounts/sign-out/")
    assert client.get(form).status_code == 400


def test_two_patients_in_one_browser_stay_apart(client, listed):
    backs = [authorize(client, listed, patient) for patient in ("acute", "operated")]
    forms = [client.get(back)["Location"] for back in backs]
    assert [filled(client.get(form))["age"] for form in forms] == [23, 35]


def test_what_was_typed_outlives_the_launch(client, listed):
    form = client.get(authorize(client, listed, "acute"))["Location"]
    assert filled(client.post(form, {"leukocytes": "9"})) == {"leukocytes": 9}
    cache.clear()
    assert filled(client.post(form, {"leukocytes": "9"})) == {"leukocytes": 9}


def test_a_site_that_needs_a_sign_in_asks_for_it_before_reading_the_record(client, listed):
    Policy(pk=1, calculator_needs_sign_in=True).save()
    assert launch(client, listed).request["PATH_INFO"] == "/accounts/sign-in/"
    assert not any(request.path.startswith("/fhir/Patient") for request in listed.asked)


def test_a_standalone_launch_asks_for_a_patient_and_a_secret_goes_only_to_the_token_endpoint(client, listed, settings):
    settings.RECORD_SYSTEMS = (RecordSystem(**listed.listing, client_secret="s3cret"),)
    away = client.get("/smart/launch", {"iss": listed.fhir_url})["Location"]
    assert "launch/patient" in parse_qs(urlsplit(away).query)["scope"][0].split()
    assert launch(client, listed).status_code == 200
    basic = f"Basic {b64encode(b'lexmed-demo:s3cret').decode()}"
    assert [request.path for request in listed.asked if request.headers.get("Authorization") == basic] == ["/token"]


def test_a_save_keeps_name_and_birth_date_and_the_next_launch_finds_the_episode(listed, cast, client_of):
    physician = client_of(cast.physician)
    opened = launch(physician, listed)
    Form(physician, opened).send(to="/patients/new/")
    patient, record = Patient.objects.get(), opened.context["record"]
    assert (patient.name, patient.birth_date.isoformat()) == (record.name, record.birth_date)
    assert launch(client_of(cast.colleague), listed).context["known"] is None
    assert launch(physician, listed, "pregnant").context["known"] is None

    again = launch(physician, listed)
    address = reverse("records:re_examine", args=[patient.episodes.get().pk])
    assert f'formaction="{address}"' in again.text
    Form(physician, again).sent_back({"rebound": "yes", "record-continue": ""}, to=address).send()
    assert (Patient.objects.count(), patient.episodes.get().latest.findings["rebound"]) == (1, "yes")

    Patient.objects.update(name="Renamed", search_text="renamed")
    framed = physician.get(again.request["PATH_INFO"], headers={"Sec-Fetch-Dest": "iframe"})
    window = Form(physician, framed).sent_back({"record-continue": ""}, to="/patients/new/")
    assert (patient.pseudonym in framed.text, patient.pseudonym in window.send().text) == (False, True)


def test_a_refused_save_still_shows_the_patient_and_what_the_record_left_open(listed, cast, client_of):
    physician = client_of(cast.physician)
    opened = launch(physician, listed, "clotted")
    page = Form(physician, opened).sent_back(to="/patients/new/").page
    assert f"<strong>{opened.context['record'].name}</strong>" in page
    assert ("no earlier value stands in" in page, Patient.objects.exists()) == (True, False)


def test_only_listed_systems_may_frame_and_only_the_launch(client, listed):
    response = launch(client, listed)
    assert f"frame-ancestors {listed.address}" in response["Content-Security-Policy"].split("; ")
    assert "X-Frame-Options" not in response
    assert "frame-ancestors 'none'" in client.get("/")["Content-Security-Policy"]


def test_the_stand_in_s_fhir_is_valid():
    stand_in = StandIn("http://localhost", "http://localhost")
    for key, chart in stand_in.charts().items():
        for resource in (chart.patient, *chart.resources, stand_in.search(key, "Observation", 0)):
            validate(resource)


def test_an_origin_is_scheme_host_and_port():
    assert origin_of("https://EHR.example:443/fhir?x=1") == "https://ehr.example"
    for url in ("https://a.example@b.example/", "https://a.example\\.b.example/", "ftp://a.example", "https://a:x/"):
        assert origin_of(url) == ""


@pytest.mark.parametrize(
    ("line", "cause"), [('fhir_url = "http://ehr.example"', "https://"), ("url = 1", "url"), ("[", "line")]
)
def test_a_faulty_list_of_systems_is_refused_without_its_secret(tmp_path, line, cause):
    (path := tmp_path / "systems.toml").write_text(
        f'[[systems]]\nname = "A"\nclient_id = "a"\nclient_secret = "s3cret"\n{line}\n'
    )
    with pytest.raises(InputError, match=cause) as raised:
        read_systems(str(path))
    assert "s3cret" not in str(raised.value)


def test_from_the_chart_s_card_to_advice_in_a_frame_of_another_site(
    open_browser, live_server, published, settings, cast
):
    from playwright.sync_api import expect

    settings.PUBLIC = True  # for its cookies, which Chromium takes from loopback without HTTPS
    with record_system(live_server.url) as stand_in:
        assert urlsplit(live_server.url).hostname != urlsplit(stand_in.address).hostname
        settings.RECORD_SYSTEMS = (stand_in.system,)
        page = open_browser()
        page.goto(f"{stand_in.address}/chart/acute")
        page.get_by_role("link", name="Open Lexmed").click()
        frame = page.frame_locator("iframe")
        expect(frame.locator("#input-leukocytes")).to_have_value("14.2")
        frame.locator("#finding-shock label", has_text="yes").click()
        expect(frame.locator("#advice")).to_contain_text("Urgent surgical review")
        with page.context.expect_page() as opened:
            frame.get_by_role("button", name="Continue in a window").click()
        window = opened.value
        window.get_by_label("Username").fill("physician")
        window.get_by_label("Password").fill(PASSWORD)
        window.get_by_role("button", name="Sign in").click()
        window.locator("[data-save]").click()
        window.wait_for_url("**/examinations/**")
        expect(window.locator(".patient-line")).to_contain_text("Synthetic 1")
        expect(window.locator("main")).to_contain_text("Urgent surgical review")

        page.goto("/smart/")
        page.get_by_role("link", name="Stand-in").click()
        page.get_by_role("link", name="Synthetic 3").click()
        page.wait_for_url("**/smart/form/**")
        page.reload()
        expect(page.locator("#record-warnings")).to_contain_text("Leukocytes")
        check_page(page)
        page.locator("#input-pain_hours").fill("5")
        expect(page.locator("#note-crp")).to_contain_text("before the pain began")
        page.locator("#input-pain_hours").fill("14")
        expect(page.locator("#advice")).to_contain_text("The record leaves something open")
        page.get_by_role("button", name="Deutsch").click()
        expect(page.locator("#from-record")).to_contain_text("Neutrophile")
        expect(page.locator("#input-pain_hours")).to_have_value("14")
        page.locator("#finding-filled-checked [value=yes]").check()
        expect(page.locator("#advice")).not_to_contain_text("Die Akte lässt etwas offen")
