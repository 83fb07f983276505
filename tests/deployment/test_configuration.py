import json
import logging
import shutil
import subprocess
from contextlib import closing
from urllib.request import HTTPRedirectHandler, ProxyHandler, build_opener

import pytest
import yaml

from lexmed.operations.logs import JsonFormatter
from tests.support.clinician import Browser
from tests.support.commands import ROOT
from tests.support.processes import HOST, Installation

pytestmark = pytest.mark.server

GIVEN = {"LEXMED_HOSTS": HOST, "LEXMED_SECRET_KEY": "chosen-key", "POSTGRES_PASSWORD": "chosen-password"}


def compose_config(folder, given):
    program = shutil.which("docker-compose") or pytest.skip("docker-compose is not installed")
    shutil.copy(ROOT / "docker-compose.yml", folder)  # away from a developer's .env
    return subprocess.run([program, "config"], env=given, cwd=folder, capture_output=True, text=True)


def test_the_compose_file_is_valid_and_exposes_only_the_web_port_on_loopback(tmp_path):
    done = compose_config(tmp_path, GIVEN)
    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert "127.0.0.1" in str(services["web"]["ports"])
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["setup"]


def test_compose_passes_on_single_sign_on_and_the_record_systems(tmp_path):
    more = {"LEXMED_OIDC_ISSUER": "https://login.example", "LEXMED_RECORD_SYSTEMS": "./systems.toml"}
    web = yaml.safe_load(compose_config(tmp_path, GIVEN | more).stdout)["services"]["web"]
    assert web["environment"]["LEXMED_OIDC_ISSUER"] == "https://login.example"
    assert web["environment"]["LEXMED_HOSTS"] == GIVEN["LEXMED_HOSTS"]
    assert str(tmp_path / "systems.toml") in str(web["volumes"])
    assert web["environment"]["LEXMED_RECORD_SYSTEMS"] in str(web["volumes"])


def test_compose_passes_on_a_hospital_s_certificates_and_proxy(tmp_path):
    more = {"REQUESTS_CA_BUNDLE": "/etc/hospital/ca.pem", "HTTPS_PROXY": "http://proxy.example", "no_proxy": ".example"}
    web = yaml.safe_load(compose_config(tmp_path, GIVEN | more).stdout)["services"]["web"]
    assert more.items() <= web["environment"].items()
    assert str(web["volumes"]).count("/etc/hospital/ca.pem") == 2


@pytest.mark.parametrize("name", GIVEN)
def test_the_compose_file_has_no_default_secret_or_host(tmp_path, name):
    done = compose_config(tmp_path, {**GIVEN, name: ""})
    assert done.returncode != 0
    assert f"Set {name}" in done.stderr


def test_djangos_deployment_check_is_clean(tmp_path):
    done = Installation(tmp_path).run("lexmed", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in done.stdout


@pytest.mark.parametrize(
    ("command", "environment", "cause"),
    [
        ("serve", {"LEXMED_HOSTS": "", "LEXMED_LISTEN": "0.0.0.0"}, "LEXMED_HOSTS"),
        ("web", {"LEXMED_HOSTS": "", "LEXMED_LISTEN": "0.0.0.0"}, "LEXMED_HOSTS"),
        ("web", {"LEXMED_HOSTS": "https://lexmed.example"}, "plain host names"),
        ("web", {"LEXMED_HOSTS": "*"}, "plain host names"),
        ("web", {"LEXMED_SECRET_KEY": ""}, "LEXMED_SECRET_KEY"),
        ("setup", {"LEXMED_SECRET_KEY": "changeme"}, "LEXMED_SECRET_KEY"),
        ("setup", {"DATABASE_URL": "mysql://"}, "postgres://"),
        ("setup", {"DATABASE_URL": "postgres://lexmed:pass/word@127.0.0.1/lexmed"}, "percent-encoded"),
        ("setup", {"LEXMED_TIME_ZONE": "Berlin"}, "LEXMED_TIME_ZONE"),
        ("setup", {"LEXMED_LANGUAGE": "fr"}, "LEXMED_LANGUAGE"),
        ("setup", {"LEXMED_JOB_LEASE": "2m"}, "LEXMED_JOB_LEASE"),
        ("setup", {"BROKER_URL": "redis:6379"}, "BROKER_URL"),
        ("verify", {}, "lexmed setup"),
        ("worker", {}, "BROKER_URL"),
        ("web", {}, "lexmed setup"),
    ],
)
def test_a_start_that_lacks_something_stops_and_names_it(tmp_path, command, environment, cause):
    done = Installation(tmp_path).run("lexmed", command, check=False, **environment)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_the_embedded_server_behind_a_proxy_insists_on_https(tmp_path):
    class Stay(HTTPRedirectHandler):
        def http_error_301(self, request, response, *details):
            return response

    with closing(Installation(tmp_path)) as site:
        site.run("lexmed", "restore", ROOT / "tests/releases/0.1.0.backup")
        port = site.start_web(["lexmed", "serve"]).port
        browser = Browser(HOST, port)
        assert browser.status("/") == 200
        assert browser.cookies["csrftoken"]["secure"]
        assert Browser("another.example", port).status("/") == 400
        assert Browser("another.example", port).status("/readyz") == 200
        plain = build_opener(ProxyHandler({}), Stay).open(f"http://127.0.0.1:{port}/")
        assert plain.headers["Location"].startswith("https://")


def test_an_exception_is_logged_without_its_message():
    try:
        raise ValueError("Key (name)=(" + "Private Name" + ") already exists")
    except ValueError as error:
        record = logging.LogRecord("any", logging.ERROR, "", 0, "Failed", (), (ValueError, error, error.__traceback__))
    line = JsonFormatter().format(record)
    assert "Private" not in line
    assert json.loads(line)["exception"] == "builtins.ValueError"
    assert "test_configuration.py" in json.loads(line)["trace"][0]
