"""`lexmed diagnose --file`: advice for every row of a table."""

import io
import sys
from argparse import Namespace
from pathlib import Path

from knowledge.base.knowledge_base import PriorChoice
from knowledge.i18n import gettext as _
from knowledge.tables import open_document, open_table
from lexmed.cli.advice_rows import CsvRows, JsonRows
from lexmed.cli.progress import progress
from lexmed.cli.source import current_knowledge
from lexmed.cli.tables import choose_mapping, tell
from lexmed.table_advice.rows import TableAdviser


def run(args: Namespace, prior: PriorChoice) -> int:
    knowledge = current_knowledge()
    catalogue, adviser = knowledge.catalogue, TableAdviser(knowledge, args.costs, prior, args.unavailable or ())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    output = JsonRows(knowledge) if args.json else CsvRows(knowledge)
    with (
        open_document(args.file) as document,
        open_table(document, catalogue, choose_mapping(args.file, document, catalogue, args.mapping)) as table,
        progress(_("Advising the rows of %(file)s") % {"file": Path(args.file).name}) as report,
    ):
        for chunk in table.checked_chunks(report):
            sys.stdout.writelines(output.lines(adviser.advise(chunk)))
    sys.stdout.write(output.end)
    sys.stdout.flush()
    tell(args.file, [*table.notes, *adviser.notes])
    return 1 if adviser.unreadable else 0
