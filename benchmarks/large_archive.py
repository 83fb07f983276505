"""The archive and review pages with 100,000 examinations, against the same pages with 10,000.

    python -m benchmarks.large_archive

Each size is a site of its own, on SQLite and then on PostgreSQL, filled with copies of 500 synthetic episodes of two
physicians. The two sites answer each page in turn over loopback, and the median times are compared. Exits with 1
if a page takes more than twice as long.
"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import Any

from tests.support.clinician import Browser, hidden_fields
from tests.support.processes import HOST, Installation, Postgres, wait_until

SIZES = (10_000, 100_000)
ROUNDS = 15
TARGET = 2


def fill(size: int) -> None:
    """Runs inside a site, and prints a session and the addresses to measure."""
    from datetime import timedelta
    from uuid import uuid4

    from django.db import connection, transaction
    from django.test import Client

    from accounts.models import User
    from diagnosis.records.models import Episode, Examination, Patient
    from diagnosis.review.codes import case_codes
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge
    from lexmed.demo.synthetic import draw_history

    versions.publish(shipped_knowledge(), after=0, by=None, reason="", shipped_fingerprint="")
    owner, other = (User.objects.create_user(name, is_physician=True, is_reviewer=True) for name in ("owner", "other"))

    draw_history(versions.live(), [owner, other], count=500)
    originals: list[list] = [list(model.objects.all()) for model in (Patient, Episode, Examination)]
    while Examination.objects.count() < size:
        keys = {row.pk: uuid4() for rows in originals for row in rows}
        shift = timedelta(seconds=Examination.objects.count())
        with transaction.atomic():
            for rows in originals:
                type(rows[0]).objects.bulk_create([_copy(row, keys, shift) for row in rows])
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as its own housekeeping would within a minute

    examination = Examination.objects.filter(episode__owner=owner, episode__for_review=True).latest("examined_at")
    (code,) = case_codes([examination.episode_id]).values()
    client = Client()
    client.force_login(owner)
    pages = {
        "archive": ["/patients/"],
        "board": ["/patients/board/"],
        "archive, search": ["/patients/", {"query": "Synthetic 077"}],
        "follow-up": ["/patients/follow-up/"],
        "patient": [f"/patients/{examination.episode.patient_id}/"],
        "similar cases": [f"/patients/examinations/{examination.pk}/similar/"],
        "review": ["/review/"],
        "review, missed": ["/review/?concern=missed"],
        "review, needless": ["/review/?concern=needless"],
        "review, three filters": ["/review/?age=66%2B&sex=female&outcome=appendicitis"],
        "review, no match": ["/review/?concern=advice_missed&agreement=no&age=0-5&sex=male&version=1"],
        "review, none reviewed": ["/review/?reviewed=yes"],
        "archive, no match": ["/patients/?advice=outpatient_observation&outcome=appendicitis"],
        "review, case": [f"/review/cases/{code}/"],
    }
    print(json.dumps([client.session.session_key, pages]))


def _copy(row: Any, keys: dict[Any, Any], shift: Any) -> Any:
    values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    for name, value in values.items():
        if name in ("id", "lineage") or name.endswith("_id"):
            values[name] = keys.get(value, value)
        elif name.endswith("examined_at") and value:
            values[name] = value - shift
        elif name == "key":
            values[name] = str(keys[row.pk])
    return type(row)(**values)


def open_site(running: ExitStack, folder: Path, database: str, size: int) -> tuple[Browser, dict[str, list]]:
    site = running.enter_context(closing(Installation(folder, database)))
    site.run("lexmed", "migrate")
    code = f"from benchmarks.large_archive import fill; fill({size})"
    session, pages = json.loads(site.run("lexmed", "shell", "--no-imports", "-c", code, LEXMED_DEMO="1").stdout)
    browser = Browser(HOST, site.start_web(["lexmed", "serve"]).port, session)
    token = hidden_fields(browser.send("/patients/").text)["csrfmiddlewaretoken"]
    path, search = pages["archive, search"]
    pages["archive, search"] = [browser.send(path, {**search, "csrfmiddlewaretoken": token}).location]
    start, report = time.perf_counter(), browser.send("/review/report/").location
    wait_until(lambda: "By quarter" in browser.send(report).text)
    print(f"  with {size}, the report is counted in the background in {time.perf_counter() - start:.1f} s")
    return browser, pages | {"review, report": [report]}


def compare(databases: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        sites = [open_site(running, Path(folder, str(n)), url, n) for n, url in zip(SIZES, databases, strict=True)]
        ratios = []
        for name in sites[0][1]:
            times: list[list[float]] = [[], []]
            for _ in range(ROUNDS):
                for (browser, pages), taken in zip(sites, times, strict=True):
                    start = time.perf_counter()
                    assert browser.send(*pages[name]).status == 200, name
                    taken.append(time.perf_counter() - start)
            small, large = map(median, times)
            ratios.append(large / small)
            print(f"  {name:<24}{1000 * small:6.0f} ms{1000 * large:6.0f} ms{ratios[-1]:6.2f} x", flush=True)
    return max(ratios)


def main() -> int:
    print("SQLite")
    worst = compare(["", ""])
    print("PostgreSQL")
    with closing(Postgres()) as postgres:
        worst = max(worst, compare([postgres.create(), postgres.create()]))
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
