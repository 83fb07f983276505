"""`lexmed evaluate`: diagnostic quality on cases with known outcomes."""

import argparse
import json
import sys
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from knowledge.base.settings import read_prior
from knowledge.errors import InputError
from knowledge.evaluation import Options, Report, pages, words
from knowledge.evaluation.charts import PUBLISHED_K
from knowledge.i18n import gettext as _
from knowledge.tables.results import notes_on
from lexmed.cli.progress import progress
from lexmed.cli.source import current_knowledge
from lexmed.cli.tables import read_cases, tell
from lexmed.table_advice.cases import EvaluationCases


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument, Options()
    add("tables", nargs="+", type=Path, metavar="TABLE", help=_("cases with known outcomes"))
    add("--mapping", metavar="NAME", help=_("a shipped column mapping, or a mapping file"))
    add("--json", action="store_true", help=_("print JSON"))
    add("--html", type=Path, metavar="FILE", help=_("also write a report with plots, as one file"))
    add("--folds", type=int, default=default.folds, metavar="N", help=_("folds of the cross-validation (default: 5)"))
    add("--repeats", type=int, default=default.repeats, metavar="N", help=_("how often to repeat it (default: 1)"))
    add("--without", action="append", default=[], metavar="FINDING,…", help=_("leave these findings out"))
    add("--blank", type=float, default=0.0, metavar="SHARE", help=_("blank this share of the values at random"))
    add("--seed", type=int, default=default.seed, metavar="N", help=_("for other folds and blanks"))
    add("--no-rivals", action="store_true", help=_("skip the rival models, which take most of the time"))
    add("--costs", metavar="NAME", help=_("a cost matrix other than the default"))
    add("--prior", metavar="P", help=_("the probability of appendicitis before any finding, such as 0.25"))
    add("--prevalence", metavar="P", help=_("weight the pathway's figures to this share of appendicitis"))
    add(
        "--counted", action="append", default=[], metavar="COHORT", help=_("a cohort that holds some of these patients")
    )


def run(args: argparse.Namespace) -> int:
    without = tuple(name.strip().lower() for names in args.without for name in names.split(",") if name.strip())
    shares = (None if text is None else read_prior(text) for text in (args.prior, args.prevalence))
    options = Options(args.folds, args.repeats, without, args.blank, args.seed, not args.no_rivals, args.costs, *shares)
    if args.html and (args.html.is_dir() or not args.html.parent.is_dir()):
        raise InputError(_("--html must name a file in a folder that exists."))
    if args.html and args.html.resolve() in [table.resolve() for table in args.tables]:
        raise InputError(_("%(file)s is one of the tables. Give the report another name.") % {"file": args.html})
    cases, notes = EvaluationCases(current_knowledge(), args.counted), []
    for path in args.tables:
        table = read_cases(path, cases.catalogue, args.mapping, to_learn=False)
        notes += [f"{path.name}: {note}" for note in notes_on(table)]
        tell(path, cases.add(table.cases))
    with progress(_("Evaluating")) as advance:
        report = cases.evaluate(options, advance)
    if args.html:
        args.html.write_text(_document(report, args.tables, notes), encoding="utf-8", errors="replace")
        print(_("Wrote %(file)s.") % {"file": args.html}, file=sys.stderr)
    if args.json:
        print(json.dumps(report.to_json(), allow_nan=False))
    else:
        _print(report)
    return 0


def _document(report: Report, tables: list[Path], notes: list[str]) -> str:
    package = Path(__file__).parent.parent
    # A wheel carries static/ inside the package; a checkout has it beside it.
    static = package / "static" if (package / "static").is_dir() else package.parent / "static"
    style, script = ((static / kind / f"evaluation.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    return pages.document(report, ", ".join(table.name for table in tables), style, script, notes)


def _print(report: Report) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 170
    console.print(words.headline(report), style="bold")
    console.print(*words.method(report), sep="\n")
    console.print()
    _print_grid(console, words.pathways_grid(report.pathways, report.labels))
    console.print(*words.pathways_method(report), sep="\n")
    for section in report.sections:
        if section.group != "all":
            continue
        console.print(f"\n{words.target_label(report, section.target)}", style="bold")
        published = (each for each in section.thresholds if each.k == PUBLISHED_K)
        for line in (*(words.threshold_text(**vars(each)) for each in published), *words.cautions(section)):
            console.print(line)
        grids = [words.contenders_grid(section), words.groups_grid(report, section.target)]
        if section is report.sections[0]:
            grids.append(words.actions_grid(report, section))
        for grid in grids:
            _print_grid(console, grid)
    console.print(words.legend())


def _print_grid(console: Console, grid: words.Grid) -> None:
    """Print the table. One that is too wide for the terminal goes on below, with its first column again."""
    if not grid.rows:
        return
    for number, columns in enumerate(_columns_that_fit(grid, console.width)):
        title = None if number else grid.title
        table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
        for index in columns:
            table.add_column(grid.header[index], justify="right" if index else "left", no_wrap=bool(index))
        for row in grid.rows:
            table.add_row(*(row[index] for index in columns))
        console.print(table)


def _columns_that_fit(grid: words.Grid, width: int) -> list[list[int]]:
    """Split the columns' indices into runs that fit the width. Each begins with the first column, which may wrap."""
    widths = [max(map(len, column)) + 2 for column in zip(grid.header, *grid.rows, strict=True)]
    runs = [[0]]
    for index in range(1, len(widths)):
        used = min(widths[0], 32) + sum(widths[each] for each in runs[-1][1:])
        if len(runs[-1]) > 1 and used + widths[index] + 4 > width:
            runs.append([0])
        runs[-1].append(index)
    return runs
