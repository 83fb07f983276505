"""`lexmed restore FILE`"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", help=_("a file that `lexmed backup` wrote, or - for standard input"))


def run(args: Namespace) -> int:
    site.connect()
    from lexmed.operations.backup.restoring import restore

    with _opened(args.file) as file, progress(_("Restoring")) as report:
        manifest = restore(file, report)
    facts = {"rows": sum(table.rows for table in manifest.tables), "time": manifest.made_at[:16].replace("T", " ")}
    print(_("%(rows)d rows are restored, as they were at %(time)s UTC.") % facts, file=sys.stderr)
    return 0


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """A zip is read from its end, which a pipe does not allow."""
    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        if file.seekable():
            yield file
            return
        with TemporaryFile() as copy:
            copyfileobj(file, copy)
            yield copy
