"""The board with 20 and with 200 patients in care, beside the archive's first page.

    python -m benchmarks.board

Half of the patients are a colleague's, shared through a team. Pages are requested within the process, on SQLite.
"""

import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from statistics import median

from tests.support.processes import Installation

SIZES = (20, 200)
ROUNDS = 21
ACTIONS = ("inpatient_observation", "outpatient_observation", "operation", "further_workup")


def measure() -> None:
    """Runs inside a site."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from accounts.models import User
    from diagnosis.records.course.follow_up import record_action
    from diagnosis.records.sharing import shares, teams
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge
    from tests.support.archive import CLASSIC, MILD, ago, save

    versions.publish(shipped_knowledge(), after=0, by=None, reason="", shipped_fingerprint="")
    physicians = owner, other = [User.objects.create_user(name, is_physician=True) for name in ("owner", "other")]
    team = teams.found_team(owner, "Team")
    teams.add_member(owner, team, other)
    shares.set_standing_shares(other, [team])
    client = Client(SERVER_NAME="localhost")
    client.force_login(owner)
    for number in range(1, max(SIZES) + 1):
        author, typed = physicians[number % 2], (CLASSIC if number % 3 else MILD) | {"age": str(10 + number % 60)}
        examination = save(author, typed=typed, examined_at=ago(0) - timedelta(minutes=7 * number))
        record_action(author, examination, ACTIONS[number // 2 % len(ACTIONS)])
        for path in ("/patients/board/", "/patients/") if number in SIZES else ():
            times = []
            for _ in range(ROUNDS):
                with CaptureQueriesContext(connection) as queries:
                    start = time.process_time()
                    assert client.get(path).status_code == 200
                    times.append(time.process_time() - start)
            print(f"{number:4} in care  {path:<18}{1000 * median(times):5.0f} ms{len(queries):4} queries")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Installation(Path(folder), LEXMED_HOSTS="")) as site:
        site.run("lexmed", "migrate")
        print(
            site.run("lexmed", "shell", "--no-imports", "-c", "from benchmarks.board import measure; measure()").stdout
        )


if __name__ == "__main__":
    main()
