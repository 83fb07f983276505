"""`lexmed backup FILE`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=_("a file that does not exist yet"))


def run(args: Namespace) -> int:
    site.connect()
    from lexmed.backup.making import back_up

    with progress(_("Writing the backup")) as report:
        manifest = back_up(args.file, report)
    facts = {"rows": sum(table.rows for table in manifest.tables), "path": args.file}
    print(_("%(rows)d rows are in %(path)s. It holds patient data and is not encrypted.") % facts, file=sys.stderr)
    return 0
