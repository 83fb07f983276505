"""`lexmed serve`: set the installation up and serve it from one process."""

import sys
import time
from argparse import ArgumentParser, Namespace

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli.progress import progress

THREADS = 8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help=_("the address to listen on (default: loopback)"))
    parser.add_argument("--port", type=int, default=8000, help=_("the port (default: 8000)"))


def run(args: Namespace) -> int:
    import django
    from django.core.management import call_command
    from waitress import create_server

    django.setup()
    call_command("migrate", verbosity=0, interactive=False)
    from accounts.links import first_account_link
    from lexmed.wsgi import application

    _build_first_version()
    try:
        server = create_server(application, host=args.host, port=args.port, threads=THREADS)
    except (OSError, ValueError) as error:
        problem = _("Cannot listen on %(host)s, port %(port)d: %(error)s")
        raise InputError(problem % {"host": args.host, "port": args.port, "error": error}) from None
    address = f"http://{args.host}:{args.port}"
    print(_("Lexmed is at %(address)s") % {"address": f"{address}/"}, file=sys.stderr)
    if path := first_account_link():
        print(_("Create the first account, once, at %(address)s") % {"address": address + path}, file=sys.stderr)
    server.run()
    return 0


def _build_first_version() -> None:
    from knowledge import versions

    job = versions.ensure_first_version()
    if job is None:
        return
    with progress(_("Building the shipped knowledge")) as report:
        while job.pending:
            time.sleep(0.1)
            job.refresh_from_db()
            report(job.progress)
    if not versions.live_number():
        raise InputError(job.error)
