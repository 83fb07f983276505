"""What someone who is not signed in can make the server spend. FHIR, the hook and the launch are tested apart."""

import json
import resource
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from random import Random
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.urls import reverse

from accounts.allowance import COUNTS
from knowledge.clinical.values.lab_report import MAX_LENGTH
from tests.support.archive import CLASSIC, Form
from tests.test_access import HANDLER

PAGES_IN_USE = Path("/proc/self/statm")
pytestmark = pytest.mark.skipif(not PAGES_IN_USE.exists(), reason="The cap on memory needs Linux.")

MOST_SECONDS = 3
"""Of processor time. An ordinary request takes about a hundredth of it."""
MOST_BYTES = 100_000_000
LONGEST_ADDRESS = 8000
PIECES = ["\u0301\u0323", "9", "1,", "(", "[a=b] AND ", "NOT ", " ", "\n", "\0", "%", "<b>", "ﷺ", "-", "CRP 1 ", "/"]
ODD = ["", "-1", "1e999", "nan", "\0", "٣٨", "²", "{}", "//", "../", "9" * 5000]
SIGN_IN = {"login": "nobody", "password": "wrong", "next": "/"}
PASSWORDS = {"username": "newcomer", "password1": "one", "password2": "other", "new_password1": "one"}
FINDINGS = {**CLASSIC, "crp": "48", "crp-unit": "", "costs": "", "setting": "", "example": "undecided"}
QUERY = {"query": "P(<Flies> | <Bird>)"}
USUAL = {
    "calculator:form": FINDINGS,
    "calculator:update": FINDINGS,
    "calculator:report": {"report": "WBC 14.2 K/uL 4-11\nSegs 62 %\nBands 22 %\nCRP 48 mg/L <5\n"},
    "calculator:home_sheet": {"language": "de", "for": "parent"},
    "playground:example": QUERY,
    "playground:example_board": QUERY,
    "account_login": SIGN_IN,
    "accounts:join": PASSWORDS,
    "accounts:reset": PASSWORDS,
    "set_language": {"language": "de", "next": "/"},
    "api:diagnose": CLASSIC,
    "api:diagnose_batch": CLASSIC,
}
AS_JSON = {
    "api:diagnose": lambda findings: {"findings": findings},
    "api:diagnose_batch": lambda findings: {"patients": [{"findings": findings}] * 2},
}


def open_urls(namespace, cast):
    for name, url in import_module(f"tests.access.{namespace}").declare(cast).items():
        name = name if namespace == "root" else f"{namespace}:{name}"
        if "anonymous" in url.who and name != "api:risk_assessment":
            yield name, reverse(name, args=url.args), [each for each in ("GET", "POST") if each in url.methods]


def drawn(random, usual):
    """Yield the usual fields ten times as long, and then with one that is odd or a long run of one piece."""
    yield {name: str(text) * 10 for name, text in usual.items()} or {"next": "\u0301\u0323" * 600}
    for length in (0, 0, 500, 50_000, 50_000) if usual else ():
        piece = random.choice(PIECES)
        yield {**usual, random.choice(sorted(usual)): piece * (length // len(piece)) or random.choice(ODD)}


@contextmanager
def memory_capped():
    before = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(PAGES_IN_USE.read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MOST_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def within_bounds(name, method, path, fields, address):
    client = Client(REMOTE_ADDR=address)
    client.handler = HANDLER
    if method == "GET":
        arguments = {"path": f"{path}?{urlencode(fields)[:LONGEST_ADDRESS]}"}
    elif name in AS_JSON:
        arguments = {"path": path, "data": json.dumps(AS_JSON[name](fields)), "content_type": "application/json"}
    else:
        arguments = {"path": path, "data": urlencode(fields), "content_type": "application/x-www-form-urlencoded"}
    COUNTS.clear()
    start = time.thread_time()
    with memory_capped():
        status = client.generic(method, **arguments).status_code
    return status < 500 and time.thread_time() - start < MOST_SECONDS


def test_each_open_url_answers_odd_and_long_input_within_bounds(published, cast, caplog):
    caplog.set_level("ERROR", "django.request")
    random, tried, warm = Random(1), set(), Client()
    warm.handler = HANDLER
    for namespace in ("root", "calculator", "accounts", "sso", "api", "playground"):
        for name, path, methods in open_urls(namespace, cast):
            tried.add(name)
            for method in methods:
                # The first request loads templates and fits, once for the life of a process.
                warm.generic(method, path)
                for number, fields in enumerate(drawn(random, USUAL.get(name, {}))):
                    assert within_bounds(name, method, path, fields, f"192.0.2.{number}"), (name, str(fields)[:500])
    assert set(USUAL) <= tried


def test_sign_in_to_save_answers_odd_and_long_input_within_bounds(published):
    usual = Form.at(Client(), "/").values | CLASSIC
    for fields in drawn(Random(1), usual):
        assert within_bounds("records:new", "POST", reverse("records:new"), fields, "192.0.2.1"), str(fields)[:500]


@pytest.mark.parametrize(
    "piece", ["\u0301\u0323", "CRP\n" + ("1 " * 700 + "\n") * 10, "CRP " + "1 % " * 370 + "\n"], ids=len
)
def test_the_longest_paste_is_answered_within_bounds(published, piece):
    fields = {"report": piece * (MAX_LENGTH // len(piece))}
    assert within_bounds("calculator:report", "POST", reverse("calculator:report"), fields, "192.0.2.1")
