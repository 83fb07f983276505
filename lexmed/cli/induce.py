"""`lexmed induce`: a rule file from case tables."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from knowledge.base.catalogue import Catalogue
from knowledge.engine import write
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.learning.counts import CohortCounts, count, merge
from knowledge.learning.induction import induce_alone
from lexmed.cli.progress import progress
from lexmed.cli.source import current_knowledge
from lexmed.cli.tables import read_cases, tell

FEW_CASES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tables", nargs="+", type=Path, metavar="TABLE", help=_("cases with known outcomes"))
    parser.add_argument("--out", required=True, type=Path, metavar="RULES.pit", help=_("the rule file to write"))
    parser.add_argument("--mapping", metavar="NAME", help=_("a shipped column mapping, or a mapping file"))


def run(args: argparse.Namespace) -> int:
    _check_destination(args.out, args.tables)
    base = current_knowledge().base
    parts: dict[str, CohortCounts] = {}
    for path in args.tables:
        part = _count(path, base.catalogue, args.mapping)
        if part.fingerprint in parts:
            message = _("It holds the same cases as %(other)s, so they are counted once.")
            tell(path, [message % {"other": parts[part.fingerprint].name}])
        parts.setdefault(part.fingerprint, part)
    # The tables are merged into one cohort, so that splitting a table into several files changes nothing.
    cohort = replace(merge(parts.values()), name=_name([part.name for part in parts.values()]))
    with progress(_("Inducing rules")) as report:
        rule_set = induce_alone(base, cohort, report)
    notes = list(_limits(cohort, base.catalogue))
    summary = _("Cases: %(cases)d. Findings: %(findings)d. Rules: %(rules)d.") % {
        "cases": cohort.total,
        "findings": len(cohort.findings),
        "rules": len(rule_set.rules),
    }
    heading = "".join(f"// {line}\n" for note in (summary, *notes) for line in note.splitlines())
    args.out.write_text(f"{heading}\n{write(rule_set)}", encoding="utf-8")
    print(*notes, _("Wrote %(file)s.") % {"file": args.out}, summary, sep="\n", file=sys.stderr)
    return 0


def _check_destination(out: Path, tables: list[Path]) -> None:
    """Refuse an output path that cannot be used. This comes before the tables are read, which can take a while."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(_("--out must name a file in a folder that exists, which %(file)s is not.") % {"file": out})
    if out.exists() and any(table.exists() and out.samefile(table) for table in tables):
        raise InputError(_("%(file)s is one of the tables. Give the rule file another name.") % {"file": out})


def _count(path: Path, catalogue: Catalogue, mapping: str | None) -> CohortCounts:
    table = read_cases(path, catalogue, mapping)
    counts = count(table.cases, catalogue, path.name, table.fingerprint)
    if unknown := len(table.cases) - counts.total:
        tell(path, [_("Rows without an outcome, which were not counted: %(count)d.") % {"count": unknown}])
    return counts


def _name(files: list[str]) -> str:
    """Return the cohort's name, from at most three file names. It is written beside every rule, so it stays short."""
    name = ", ".join(files[:3]) + (", …" if len(files) > 3 else "")
    return name.replace("\\", "_").encode(errors="replace").decode()


def _limits(cohort: CohortCounts, catalogue: Catalogue) -> Iterator[str]:
    """Yield a warning for each thing that these cases cannot tell, although the rules will give answers about it."""
    allowed = [cohort.allowed(recorded, catalogue) for recorded in cohort.cases]
    if absent := [name for i, name in enumerate(catalogue.outcome_names) if not any(mask[i] for mask in allowed)]:
        yield _("No case has these outcomes, so the rules say nothing of their findings: %(outcomes)s.") % {
            "outcomes": ", ".join(absent)
        }
    for group, members in cohort.groups.items():
        if group in cohort.cases and not cohort.cases.keys() & members:
            yield _("No case tells these outcomes apart, so they are split as in the prior: %(outcomes)s.") % {
                "outcomes": ", ".join(members)
            }
    if cohort.total < FEW_CASES:
        yield _("With fewer than %(count)d cases the rules are little more than a guess.") % {"count": FEW_CASES}
