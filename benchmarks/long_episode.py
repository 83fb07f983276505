"""An entry, a correction and a withdrawal in an episode of 500 entries.

    python -m benchmarks.long_episode

Each is timed whole, with its transaction, on SQLite and then on PostgreSQL. The correction changes the age in the first
entry, so all 500 are advised again. Exits with 1 if a median is a second or more.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from tests.support.processes import Installation, Postgres

ENTRIES, ROUNDS, TARGET_SECONDS = 500, 5, 1


def measure() -> None:
    """Runs inside a site, and prints the median seconds of each step."""
    from datetime import timedelta
    from functools import partial
    from uuid import uuid4

    from django.test import Client
    from django.utils import timezone

    from accounts.models import User
    from diagnosis.records.course.examinations import Submission, save_examination, withdraw_examination
    from diagnosis.records.course.targets import AddedResults, Correction, Target
    from diagnosis.records.models import Amendment, Examination
    from diagnosis.records.patients import Identity
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge

    versions.publish(shipped_knowledge(), after=0, by=None, reason="", shipped_fingerprint="")
    physician, start = User.objects.create_user("physician", is_physician=True), timezone.now() - timedelta(hours=90)
    times = defaultdict(list)

    def save(target: Target, typed: dict[str, str], minutes: int | None = None) -> Examination:
        moment = None if minutes is None else start + timedelta(minutes=minutes)
        return save_examination(physician, target, Submission(str(uuid4()), typed, examined_at=moment), versions.live())

    def timed(name: str, step: Callable[[], Any]) -> Any:
        begun, result = time.perf_counter(), step()
        times[name].append(time.perf_counter() - begun)
        return result

    def signs(number: int) -> dict[str, str]:
        measured = {"temperature": f"{37 + number % 20 / 10:.1f}", "leukocytes": f"{6 + number % 97 / 10:.1f}"}
        return {"pain_rlq": "yes", "guarding": "none", "rebound": ("yes", "no")[number % 3 > 0], **measured}

    history = {"age": "24", "sex": "female", "pregnant": "no", "pain_hours": "6", "migration": "yes", "nausea": "no"}
    first = last = save(Identity(), history | signs(0) | {"appendix_seen": "no", "ultrasound": "no"}, 0)
    for number in range(1, ENTRIES):
        target, typed = (
            (AddedResults(last), {"crp": str(number % 90)}) if number % 2 else (first.episode, signs(number))
        )
        last = save(target, typed, 10 * number)
    client = Client(SERVER_NAME="localhost")
    client.force_login(physician)
    for number in range(ROUNDS):
        added = timed("a re-examination", partial(save, first.episode, signs(number)))
        first = timed("a correction of all", partial(save, Correction(first, "age"), {"age": str(30 + number)}))
        assert Amendment.objects.count() >= ENTRIES
        timed("a withdrawal", partial(withdraw_examination, physician, added, "wrong patient"))
        address = f"/patients/advice/{first.episode_id}/re_examine/"
        assert timed("the form's live advice", partial(client.post, address, signs(number))).status_code == 200
    print(json.dumps({name: median(taken) for name, taken in times.items()}))


def run(name: str, database: str) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder), database, LEXMED_HOSTS="")) as site,
    ):
        site.run("lexmed", "migrate")
        code = "from benchmarks.long_episode import measure; measure()"
        medians = json.loads(site.run("lexmed", "shell", "--no-imports", "-c", code).stdout)
    for step, seconds in medians.items():
        print(f"{name:<12}{step:<26}{1000 * seconds:6.0f} ms", flush=True)
    return float(max(medians.values()))


def main() -> int:
    worst = run("SQLite", "")
    with closing(Postgres()) as postgres:
        worst = max(worst, run("PostgreSQL", postgres.create()))
    return int(worst >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
