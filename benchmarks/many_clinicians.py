"""Fifty clinicians entering and saving at once, on both set-ups, on loopback.

    python -m benchmarks.many_clinicians [--seconds 60]

Each opens the form, enters nine findings with a live update after each and one to three seconds between them, saves,
and reads the saved examination. The peer is one clinician doing the same alone, and faster, on that server.
Exits with 1 on any error, or if the database does not hold exactly the saves that were acknowledged.
"""

import argparse
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from statistics import median, quantiles
from uuid import uuid4

from tests.support.clinician import NO_ANSWER, Browser, signed_in_physicians
from tests.support.processes import HOST, Installation, Postgres, Redis, wait_until

CLINICIANS = 50
FINDINGS = {
    "age": "23",
    "sex": "male",
    "migration": "yes",
    "pain_rlq": "yes",
    "guarding": "local",
    "rebound": "no",
    "temperature": "37,9",
    "leukocytes": "13000",
    "crp": "24",
}
STORED = """
import json
from diagnosis.records.models import Examination
print(json.dumps([str(pk) for pk in Examination.objects.values_list("pk", flat=True)]))
"""


@dataclass
class Tally:
    updates: list[float] = field(default_factory=list)
    saves: list[float] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def shift(browser: Browser, seed: int, until: float, pause: float, tally: Tally) -> None:
    rng = random.Random(seed)
    while time.monotonic() < until:
        try:
            form = browser.filled_form(uuid4().hex, FINDINGS)
            assert form, "no form"
            for count in range(1, len(FINDINGS) + 1):
                time.sleep(pause * rng.uniform(1, 3))
                start = time.perf_counter()
                browser.advice(dict(list(FINDINGS.items())[:count]))
                tally.updates.append(time.perf_counter() - start)
            start = time.perf_counter()
            examination = browser.save(form)
            tally.saves.append(time.perf_counter() - start)
            assert examination, "not saved"
            tally.acknowledged.append(examination)
            assert browser.status(f"/patients/examinations/{examination}/") == 200, "not shown"
        except (AssertionError, *NO_ANSWER) as error:
            tally.errors.append(repr(error))
            time.sleep(1)


def crowd(port: int, sessions: list[str], seconds: float, pause: float = 1) -> Tally:
    tally, until = Tally(), time.monotonic() + seconds
    with ThreadPoolExecutor(len(sessions)) as pool:
        shifts = [
            pool.submit(shift, Browser(HOST, port, key), n, until, pause, tally) for n, key in enumerate(sessions)
        ]
    for done in shifts:
        done.result()
    return tally


def measure(name: str, site: Installation, port: int, seconds: float) -> bool:
    wait_until(lambda: Browser(HOST, port).status("/readyz") == 200)
    sessions = signed_in_physicians(site, CLINICIANS)
    for _ in range(20):  # each process loads the knowledge once
        Browser(HOST, port).advice(FINDINGS)
    alone, together = crowd(port, sessions[:1], 5, pause=0.01), crowd(port, sessions, seconds)
    whole = sorted(site.python(STORED)) == sorted(alone.acknowledged + together.acknowledged)
    errors = alone.errors + together.errors
    print(f"{name}: {len(together.updates)} updates, {len(together.saves)} saves, {len(errors)} errors {errors[:3]}")
    print(f"  every acknowledged save is stored once: {whole}")
    for kind in "updates", "saves":
        times, peer = getattr(together, kind), median(getattr(alone, kind))
        typical, slow = median(times), quantiles(times, n=20)[-1]
        print(f"  {kind}: median {typical * 1000:.0f} ms ({typical / peer:.1f} x alone), 95% in {slow * 1000:.0f} ms")
    return whole and not errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, closing(Installation(folder)) as site:
        embedded = measure("SQLite, one process", site, site.start_web(["lexmed", "serve"]).port, seconds)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        postgres, redis = running.enter_context(closing(Postgres())), running.enter_context(closing(Redis()))
        site = running.enter_context(closing(Installation(folder, postgres.create(), redis.url)))
        site.run("lexmed", "setup")
        site.start_worker()
        spread = measure("PostgreSQL, Redis, two web processes", site, site.start_web().port, seconds)
    return int(not (embedded and spread))


if __name__ == "__main__":
    sys.exit(main())
