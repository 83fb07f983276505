"""`lexmed backup FILE`"""

import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", help=_("a file that does not exist yet, or - for standard output"))


def run(args: Namespace) -> int:
    piped = args.file == "-"
    if piped and sys.stdout.isatty():
        raise InputError(_("A backup is not written to a terminal. Send it to a file or a pipe."))
    site.connect()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, as after Ctrl-C
    from lexmed.operations.backup.making import back_up, write_backup

    with progress(_("Writing the backup")) as report:
        manifest = write_backup(sys.stdout.buffer, report) if piped else back_up(Path(args.file), report)
    facts = {"rows": sum(table.rows for table in manifest.tables), "path": "stdout" if piped else args.file}
    print(_("%(rows)d rows are in %(path)s. It holds patient data and is not encrypted.") % facts, file=sys.stderr)
    return 0
