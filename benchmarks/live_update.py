"""What a live update of the advice costs, against a signed-in page that does no inference.

    python benchmarks/live_update.py

Requests go in turn through the whole middleware of one process on SQLite, and the median processor time of each is
compared. The peer is one of the lightest pages, the form for changing one's password.
Exits with 1 past three times the peer.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median

ROUNDS = 200
TARGET = 3


def requests() -> dict[str, Callable[[], object]]:
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from django.test import Client

    from accounts.models import User
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge

    knowledge = shipped_knowledge()
    versions.publish(knowledge, after=0, by=None, reason="", shipped_fingerprint="")
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_user("physician", "only for this benchmark", is_physician=True))
    # A physician's navigation counts what waits for them, which would flatter the ratio.
    plain = Client(SERVER_NAME="localhost")
    plain.force_login(User.objects.create_user("student", "only for this benchmark"))
    found: dict[str, Callable[..., object]] = {"peer": partial(plain.get, "/accounts/password/")}
    for example in knowledge.base.examples:
        found[example.name] = partial(client.post, "/advice/", example.findings)
    assert all(getattr(send(), "status_code", None) == 200 for send in found.values())
    return found


def main() -> int:
    work = requests()
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(ROUNDS):
        for name, send in work.items():
            start = time.process_time()
            send()
            times[name].append(time.process_time() - start)
    ratios = {name: median(taken) / median(times["peer"]) for name, taken in times.items()}
    for name, ratio in ratios.items():
        print(f"{name:<12}{1000 * median(times[name]):6.1f} ms {ratio:5.1f} x")
    return int(max(ratios.values()) > TARGET)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(LEXMED_HOME=home, DJANGO_SETTINGS_MODULE="lexmed.settings", OPENBLAS_NUM_THREADS="1")
        sys.exit(main())
