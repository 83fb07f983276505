"""`lexmed demo`: an installation in a temporary directory, which no real site's data can reach."""

import os
import signal
import socket
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from knowledge.base.catalogue import OPERATE
from knowledge.base.files import fingerprint
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import serve
from lexmed.cli.progress import progress
from lexmed.operations import exposure

# The demo ignores every variable with one of these prefixes, except those in `_KEPT`. So one that a later release
# adds cannot lead it to a real site's data either.
_SITE_VARIABLES = ("LEXMED_", "CELERY_", "DATABASE_URL", "BROKER_URL")
# The latest patients still await their outcome, and the finished study needs some before them.
_FEWEST_PATIENTS = 30
_KEPT = ("LEXMED_LANGUAGE", "LEXMED_TIME_ZONE")


def add_arguments(parser: ArgumentParser) -> None:
    serve.add_arguments(parser)
    parser.add_argument(
        "--patients",
        type=int,
        default=360,
        metavar="N",
        help=_("the number of past patients to draw; with fewer it starts sooner (default: %(default)s)"),
    )


def run(args: Namespace) -> int:
    if args.patients < _FEWEST_PATIENTS:
        raise InputError(_("The demo needs at least %(count)d patients.") % {"count": _FEWEST_PATIENTS})
    signal.signal(signal.SIGTERM, lambda *_details: sys.exit(0))  # so that the directory is removed then, too
    with TemporaryDirectory(prefix="lexmed-demo-", ignore_cleanup_errors=True) as home:
        for name in [name for name in os.environ if name.startswith(_SITE_VARIABLES) and name not in _KEPT]:
            del os.environ[name]
        os.environ.update(LEXMED_HOME=home, LEXMED_DEMO="1", DJANGO_SETTINGS_MODULE="lexmed.settings")
        exposure.check_address(args.host)
        address = f"http://{exposure.with_port(args.host, args.port)}"
        record_system = _start_record_system(address, Path(home))
        _set_up(address, args.patients)
        print(_("A stand-in record system is at %(address)s") % {"address": f"{record_system}/"}, file=sys.stderr)
        return serve.run(args)


def _start_record_system(lexmed: str, home: Path) -> str:
    """Start the stand-in record system and return its address.

    Call it before Django is set up, since the settings read the list of record systems.
    """
    import tomli_w
    from waitress.server import create_server

    from lexmed.demo.standin.server import StandIn

    listener = socket.create_server(("127.0.0.1", 0))
    # Lexmed gets its cookies inside the stand-in's frame only if both servers go by the same host name.
    name = "localhost" if "//localhost:" in lexmed else "127.0.0.1"
    stand_in = StandIn(f"http://{name}:{listener.getsockname()[1]}", lexmed)
    listing = home / "record-systems.toml"
    listing.write_text(tomli_w.dumps({"systems": [stand_in.listing]}), encoding="utf-8")
    os.environ["LEXMED_RECORD_SYSTEMS"] = str(listing)
    Thread(target=create_server(stand_in, sockets=[listener]).run, daemon=True).start()
    return stand_in.address


def _set_up(address: str, patients: int) -> None:
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0, interactive=False)
    from knowledge import versions
    from knowledge.appendicitis.fitted import shipped_knowledge
    from lexmed.demo import sign_in_links
    from lexmed.demo.shift import draw_shift
    from lexmed.demo.synthetic import create_people, draw_history

    shipped = shipped_knowledge(lambda: progress(_("Building the shipped knowledge")))
    demo = replace(shipped, base=_with_second_matrix(shipped.base))
    versions.publish(demo, after=0, by=None, reason="", shipped_fingerprint=fingerprint(shipped.base))
    people = create_people()
    physicians = [person for person in people if person.is_physician]
    sign_in_links.offered.extend(physicians)
    with progress(_("Drawing synthetic patients")) as report:
        reviewer = next(person for person in people if person.is_reviewer)
        draw_history(versions.live(), physicians, patients, progress=report, reviewer=reviewer)
        draw_shift(versions.live(), physicians)
    print(_("This demo is erased when you stop it. Open a link to sign in:"), file=sys.stderr)
    for person in people:
        print(f"{person.username:<16} {address}{sign_in_links.sign_in_path(person)}", flush=True)


def _with_second_matrix(base: KnowledgeBase) -> KnowledgeBase:
    """Return the base with a second cost matrix, so that a reviewer has something to replay the cases under."""
    usual = base.cost_matrix(None)
    operations = {action.name for action in base.catalogue.actions_in([OPERATE])}
    costs = {
        action: {outcome: cost * (2 if action in operations else 1) for outcome, cost in row.items()}
        for action, row in usual.costs.items()
    }
    labels = {"en": "Operations cost double", "de": "Operationen kosten das Doppelte"}
    second = replace(usual, name="costly_operations", costs=costs, labels=labels)
    return replace(base, cost_matrices={**base.cost_matrices, second.name: second})
