"""`lexmed serve`: set the installation up and serve it from one process."""

import sys
import time
from argparse import ArgumentParser, Namespace

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress
from lexmed.operations import exposure

THREADS = 4
# A browser keeps several connections open, and waitress stops listening at its default of 100.
CONNECTIONS = 800


def add_arguments(parser: ArgumentParser) -> None:
    site.add_address(parser)


def run(args: Namespace) -> int:
    from waitress.server import create_server

    exposure.check_address(args.host)
    site.connect()
    site.prepare_database()
    from lexmed.wsgi import application

    _build_shipped()
    try:
        server = create_server(
            application,
            host=args.host,
            port=args.port,
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            # Behind a proxy, Django must see its X-Forwarded-Proto.
            clear_untrusted_proxy_headers=not exposure.host_names(),
        )
    except (OSError, ValueError) as error:
        problem = _("Cannot listen on %(host)s, port %(port)d: %(error)s")
        raise InputError(problem % {"host": args.host, "port": args.port, "error": error}) from None
    address = exposure.public_address() or f"http://{exposure.with_port(args.host, args.port)}"
    print(_("Lexmed is at %(address)s") % {"address": f"{address}/"}, file=sys.stderr)
    site.offer_first_account(address)
    server.run()
    return 0


def _build_shipped() -> None:
    from knowledge import versions
    from knowledge.editing import upgrade

    job = versions.ensure_first_version() or upgrade.ensure_offered()
    if job is not None:
        with progress(_("Building the shipped knowledge")) as report:
            while job.pending:
                time.sleep(0.1)
                job.refresh_from_db()
                report(job.progress)
        if not versions.live_number():
            raise InputError(job.error)
    if notice := upgrade.notice_for_physicians():
        print(notice, file=sys.stderr)
