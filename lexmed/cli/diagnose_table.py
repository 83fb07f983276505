"""`lexmed diagnose --file`: advice for every row, written while the table is still being read."""

import io
import sys
from argparse import Namespace
from pathlib import Path

from knowledge.clinical.advice import advise_cases
from knowledge.i18n import gettext as _
from knowledge.i18n import ngettext
from knowledge.tables import Problem, open_document, open_table
from knowledge.tables.mapping import OUTCOME
from lexmed.cli.advice_rows import CsvRows, JsonRows
from lexmed.cli.progress import progress
from lexmed.cli.source import current_knowledge
from lexmed.cli.tables import choose_mapping, tell

PROBLEMS_TOLD = 20


def run(args: Namespace) -> int:
    knowledge = current_knowledge()
    catalogue = knowledge.catalogue
    knowledge.base.cost_matrix(args.costs)  # a wrong name is refused before the table is read
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    output = JsonRows(catalogue) if args.json else CsvRows(catalogue)
    first_problems: list[Problem] = []
    unreadable = 0
    with (
        open_document(args.file) as document,
        open_table(document, catalogue, choose_mapping(args.file, document, catalogue, args.mapping)) as table,
        progress(_("Advising the rows of %(file)s") % {"file": Path(args.file).name}) as report,
    ):
        for chunk in table.chunks(report):
            errors: dict[int, list[str]] = {}
            for problem in chunk.problems:
                # Advice does not depend on the outcome, so a row is not failed for it.
                if problem.field != OUTCOME:
                    errors.setdefault(problem.index - chunk.start, []).append(str(problem))
            advice = advise_cases(knowledge, chunk.cases, args.costs)
            sys.stdout.writelines(output.lines(advice, {row: " ".join(texts) for row, texts in errors.items()}))
            first_problems += chunk.problems[: PROBLEMS_TOLD - len(first_problems)]
            unreadable += len(errors)
    sys.stdout.write(output.end)
    sys.stdout.flush()
    tell(args.file, [*table.notes, *map(str, first_problems)])
    if unreadable:
        summary = ngettext(
            "%(count)d row cannot be read and has an error in place of its advice.",
            "%(count)d rows cannot be read and have an error in place of their advice.",
            unreadable,
        )
        tell(args.file, [summary % {"count": unreadable}])
    return 1 if unreadable else 0
