import json
import os
import re
import signal
import stat
import subprocess
import sys
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.commands import ROOT
from tests.support.processes import free_port

fetch = build_opener(ProxyHandler({})).open


def test_help_lists_the_commands_and_touches_nothing(lexmed, tmp_path):
    assert "diagnose" in lexmed("--help").stdout
    assert not (tmp_path / "home").exists()


@pytest.mark.slow
def test_the_models_match_their_migrations(lexmed):
    result = lexmed("makemigrations", "--check", "--dry-run")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.server
def test_the_first_start_sets_everything_up(lexmed, tmp_path):
    home = tmp_path / "home"
    port = free_port()
    environment = {**os.environ, "LEXMED_HOME": str(home), "DJANGO_SETTINGS_MODULE": "lexmed.settings"}
    environment.pop("DATABASE_URL", None)
    command = [sys.executable, "-m", "lexmed", "serve", "--port", str(port)]
    with subprocess.Popen(command, env=environment, cwd=ROOT, stderr=subprocess.PIPE, text=True) as server:
        try:
            invitation = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/join/\S+", line)))
            assert b"Create your account" in fetch(invitation).read()
            page = fetch(f"http://127.0.0.1:{port}/", urlencode({"age": "23", "leukocytes": "13000"}).encode())
            assert "script-src 'self'" in page.headers["Content-Security-Policy"]
            shown = re.search(r'id="appendicitis">(\d+)%', page.read().decode())[1]

            answer = lexmed("diagnose", "age=23", "leukocytes=13000", "--json")
            assert "published knowledge, version 1" in answer.stderr
            assert round(100 * json.loads(answer.stdout)["appendicitis"]) == int(shown)

            second = lexmed("serve", "--port", port)
            assert (second.returncode, "Traceback" in second.stderr) == (1, False)
            assert "Cannot listen" in second.stderr
        finally:
            server.send_signal(signal.SIGTERM)
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
