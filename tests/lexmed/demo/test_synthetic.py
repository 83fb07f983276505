import os
import re
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from django.urls import reverse

from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Episode, Patient
from diagnosis.records.sharing.release import cases_for_learning, released_for_review, set_standing_release
from lexmed.demo.shift import draw_shift
from lexmed.demo.sign_in_links import sign_in_path
from lexmed.demo.synthetic import PEOPLE, create_people, draw_history
from tests.support.archive import Form
from tests.support.commands import ROOT
from tests.support.processes import free_port


def test_the_history_is_synthetic_spans_quarters_and_is_never_learned_from(published, settings):
    settings.LEXMED_DEMO = True
    physicians = [person for person in create_people() if person.is_physician]
    draw_history(published, physicians, count=24)
    assert Patient.objects.filter(synthetic=True).count() == 24
    confirmed = released_for_review().filter(status="confirmed")
    assert len({episode.quarter for episode in confirmed}) >= 2
    assert {episode.physician for episode in confirmed} == set(physicians)
    set_standing_release(physicians[0], for_review=True, for_learning=True, also_existing=True)
    assert not Episode.objects.filter(for_learning=True).exists()
    Episode.objects.update(for_learning=True)
    assert len(cases_for_learning(published.catalogue)) == 0


def test_the_demo_shows_a_team_in_mid_shift_and_signs_in_to_save_without_a_password(
    published, settings, client, monkeypatch
):
    settings.LEXMED_DEMO = True
    physicians = [person for person in create_people() if person.is_physician]
    draw_shift(published, physicians)
    for physician in physicians:
        rows = board_of(physician)
        assert [row.due for row in rows[:2]] == ["Urgent: act now", "Call back now"]
        assert {row.stage for row in rows} == {"review", "test", "theatre", "antibiotics", "home", "observed"}

    monkeypatch.setattr("lexmed.demo.sign_in_links.offered", physicians)
    sign_in = Form.at(client, "/").send({"age": "31"}, to="/patients/new/", follow=True)
    link = re.search(r'href="(/patients/demo/[^"]+)">surgeon', sign_in.text)[1]
    Form.at(client, link).send()
    assert Episode.objects.get(latest__typed={"age": "31"}).owner.username == "surgeon"
    assert client.get(sign_in_path(physicians[0]), {"next": "//elsewhere.example/"}).url == "/patients/board/"


def test_a_real_site_gets_no_synthetic_history_and_honours_no_demo_link(published, cast, client):
    with pytest.raises(RuntimeError):
        draw_history(published, [cast.physician], 1)
    assert client.get(sign_in_path(cast.physician)).status_code == 404
    assert "/patients/demo/" not in client.get("/accounts/sign-in/").text


def test_the_demos_variable_alone_offers_nobody_on_the_sign_in_page(published, settings, client):
    settings.LEXMED_DEMO = True
    create_people()
    page = client.get(reverse("account_login"))
    assert (page.status_code, "/patients/demo/" in page.text) == (200, False)


@pytest.mark.server
def test_the_demo_serves_from_a_directory_of_its_own_and_removes_it(shipped, tmp_path):
    port = free_port()
    site = {
        "LEXMED_HOME": str(tmp_path / "real"),
        "DATABASE_URL": f"sqlite:///{tmp_path}/real.sqlite3",
        "BROKER_URL": f"redis+socket://{tmp_path}/real.sock",
        "TMPDIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "lexmed", "demo", "--port", str(port), "--patients", "100"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | site, cwd=ROOT, **output) as demo:
        try:
            printed = ""
            while "Lexmed is at" not in printed and (line := demo.stdout.readline()):
                printed += line
            links = dict(re.findall(r"^(\S+) +(http\S+)$", printed, re.MULTILINE))
            assert set(links) == set(PEOPLE), printed
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            assert browser.open(f"http://127.0.0.1:{port}/patients/").read().count(b"/patients/demo/") == 3
            assert b"Synthetic, bay 1" in browser.open(links["physician"]).read()
            assert b"Synthetic 100" in browser.open(f"http://127.0.0.1:{port}/patients/").read()
            assert all(browser.open(link).status == 200 for link in links.values())
            browser.open(links["reviewer"])
            assert b"Operations cost double" in browser.open(f"http://127.0.0.1:{port}/review/replay/").read()
            studies = browser.open(f"http://127.0.0.1:{port}/review/study/").read().decode()
            study = re.search(r'href="(/review/study/[^"]+)"', studies)[1]
            assert b"Lexmed beside the physician" in browser.open(f"http://127.0.0.1:{port}{study}").read()
        finally:
            demo.terminate()
    assert list(tmp_path.iterdir()) == []
