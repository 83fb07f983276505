"""What a live update of the advice costs on drawn patients, against a signed-in page that does no inference.

    python benchmarks/live_update.py [--patients 1000] [--release FOLDER]

Requests go in turn through the whole middleware of one process on SQLite, and their processor times are compared.
The peer is one of the lightest pages, the form for changing one's password. Each patient is new when sent
with the long folds closed, as the form begins, and is sent again with all of them open. The same patients are then
advised after a rule that ties MRI to CT, and by the checkout of a release in FOLDER.

Exits with 1 if the 99th percentile passes three times the median, if the rule doubles the median, if the median is
above the release's, or if a physician's navigation takes more than one query.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parent.parent
PLAIN_PAGE = "/accounts/password/"
TIE = "P([MRT5=normal] | [Bef4=negative] AND [CT5=normal]) = [0.93, 0.98];"
WARM_UP = 20


def typed_patients(count: int) -> list[dict[str, str]]:
    """Return drawn patients as the form would send them."""
    import numpy as np
    from drawn_patients import at_every_stage

    from knowledge.appendicitis.fitted import shipped_knowledge

    knowledge = shipped_knowledge()
    cases = at_every_stage(knowledge, count, np.random.default_rng(1))
    patients = (cases.readings(knowledge.catalogue, row) for row in range(count))
    return [{name: reading.canonical for name, reading in readings.items()} for readings in patients]


def publish(rule: str) -> None:
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge
    from knowledge.engine import parse
    from knowledge.learning.fitting import build

    knowledge = shipped_knowledge()
    if rule:
        added = parse(rule, knowledge.catalogue.variables()).rules
        knowledge = build(replace(knowledge.base, rules=(*knowledge.base.rules, *added)))
    versions.publish(knowledge, after=0, by=None, reason="", shipped_fingerprint="")


def serve(patients: list[dict[str, str]], rule: str) -> dict[str, float]:
    """Return the times in milliseconds, and the number of queries that a physician's navigation adds to a page."""
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    publish(rule)
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from accounts.models import User

    physician, student = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    physician.force_login(User.objects.create_user("physician", "only for this benchmark", is_physician=True))
    student.force_login(User.objects.create_user("student", "only for this benchmark"))
    unfolded = partial(physician.post, content_type="application/x-www-form-urlencoded")
    as_the_form_does = partial(unfolded, headers={"X-Closed-Folds": "why what-next scores"})
    times: dict[str, list[float]] = {"plain": [], "physician": [], "advice": [], "unfolded": []}
    for findings in patients:
        requests = {
            "plain": (student.get, PLAIN_PAGE, {}),
            "physician": (physician.get, PLAIN_PAGE, {}),
            "advice": (as_the_form_does, "/advice/", urlencode(findings)),
            "unfolded": (unfolded, "/advice/", urlencode(findings)),
        }
        for name, (send, url, data) in requests.items():
            start = time.process_time()
            response = send(url, data)
            times[name].append(1000 * (time.process_time() - start))
            assert response.status_code == 200, response
    queries = []
    for client in (student, physician):
        with CaptureQueriesContext(connection) as captured:
            client.get(PLAIN_PAGE)
        queries.append(len(captured))
    medians = {name: median(taken[WARM_UP:]) for name, taken in times.items()}
    return medians | {"slow": quantiles(times["advice"][WARM_UP:], n=100)[-1], "queries": queries[1] - queries[0]}


def measure(checkout: Path, patients: list[dict[str, str]], rule: str = "") -> dict[str, float]:
    """Run `serve` on the code of that checkout, in a process and a database of its own."""
    inherited = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    own = {"PYTHONPATH": str(checkout), "DJANGO_SETTINGS_MODULE": "lexmed.settings", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as home:
        environment = inherited | own | {"LEXMED_HOME": home}
        command, work = [sys.executable, __file__, "--serve"], json.dumps([patients, rule])
        answer = subprocess.run(command, input=work, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(answer.stdout))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=1000)
    parser.add_argument("--release", type=Path, metavar="FOLDER")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        print(json.dumps(serve(*json.load(sys.stdin))))
        return 0
    patients = typed_patients(options.patients + WARM_UP)
    runs = {"shipped": measure(ROOT, patients), "tied tests": measure(ROOT, patients, TIE)}
    if options.release:
        runs["release"] = measure(options.release, patients)
    ratios = {name: run["advice"] / run["plain"] for name, run in runs.items()}
    for name, run in runs.items():
        print(
            f"{name:<11} median {run['advice']:5.1f} ms, {ratios[name]:4.1f} x a plain page; "
            f"with the folds open {run['unfolded'] / run['plain']:4.1f} x; "
            f"99th percentile {run['slow'] / run['advice']:4.1f} x the median; "
            f"a physician's plain page {run['physician'] / run['plain']:3.1f} x, queries added: {run['queries']}"
        )
    shipped = runs["shipped"]
    is_steady = shipped["slow"] <= 3 * shipped["advice"] and ratios["tied tests"] <= 2 * ratios["shipped"]
    keeps_up = ratios["shipped"] <= ratios.get("release", ratios["shipped"])
    return int(not (is_steady and keeps_up and shipped["queries"] <= 1))


if __name__ == "__main__":
    sys.exit(main())
