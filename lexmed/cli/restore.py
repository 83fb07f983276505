"""`lexmed restore FILE`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=_("a file that `lexmed backup` wrote"))


def run(args: Namespace) -> int:
    site.connect()
    from lexmed.backup.restoring import restore

    with progress(_("Restoring")) as report:
        manifest = restore(args.file, report)
    facts = {"rows": sum(table.rows for table in manifest.tables), "time": manifest.made_at[:16].replace("T", " ")}
    print(_("%(rows)d rows are restored, as they were at %(time)s UTC.") % facts, file=sys.stderr)
    return 0
