import json
import os
import subprocess
import sys
from io import BytesIO

import pytest
import requests

from lexmed.operations.chunked import with_length
from tests.conftest import ROOT
from tests.support.processes import free_port, kill


def test_a_chunked_body_past_the_limit_is_refused():
    statuses = []
    environ = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input": BytesIO(b"12345")}
    with_length(None, 4)(environ, lambda status, headers: statuses.append(status))
    assert statuses == ["413 Content Too Large"]


@pytest.mark.server
def test_a_chunked_body_arrives_under_lexmed_web(lexmed, tmp_path):
    assert lexmed("migrate").returncode == 0
    port = free_port()
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    env |= {"LEXMED_HOME": str(tmp_path / "home"), "DJANGO_SETTINGS_MODULE": "lexmed.settings"}
    command = [sys.executable, "-m", "lexmed", "web", "--port", str(port), "--processes", "1"]
    with subprocess.Popen(command, env=env, cwd=ROOT, stderr=subprocess.PIPE, start_new_session=True) as web:
        try:
            assert any(b"Listening at" in line for line in web.stderr)
            body = json.dumps({"findings": {}, "misspelt": 1}).encode()
            response = requests.post(f"http://127.0.0.1:{port}/api/v1/diagnose", iter([body[:9], body[9:]]))
        finally:
            kill(web)
    assert list(response.json()["errors"]) == ["misspelt"]
