"""`lexmed query`: answer questions over rule files."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from knowledge.engine import (
    Conflict,
    Model,
    ParseError,
    Query,
    RuleError,
    RuleSet,
    bounds,
    fit,
    parse_files,
    parse_query,
    write_query,
)
from knowledge.engine.tokens import MAX_CHARACTERS
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli.progress import progress

_MANY_RULES = 2000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=_("rule files, read as one"))
    parser.add_argument(
        "--ask", action="append", metavar="'P(…)'", help=_("answer this in place of the QP lines; may be repeated")
    )
    parser.add_argument("--bounds", action="store_true", help=_("also show the range that the rules alone entail"))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))


def run(args: Namespace) -> int:
    parts = parse_files({str(path): _read(path) for path in args.files})
    rule_set = RuleSet(
        next(iter(parts.values())).variables,
        tuple(rule for part in parts.values() for rule in part.rules),
        tuple(query for part in parts.values() for query in part.queries),
    )
    if args.ask:
        rule_set = replace(rule_set, queries=tuple(_asked(text, rule_set) for text in args.ask))
    files = [file for file, part in parts.items() for _rule in part.rules] if len(parts) > 1 else []
    try:
        with progress(_("Fitting the rules")) if len(rule_set.rules) > _MANY_RULES else nullcontext() as report:
            model = fit(rule_set, progress=report)
    except RuleError as error:
        _report(error, [files[index] for index in error.indices] if files else [], args.json)
        return 1
    if not rule_set.queries:
        print(_("The rules are consistent. To ask something, add a QP line or use --ask."), file=sys.stderr)
    answers = [_answer(model, query, rule_set if args.bounds else None) for query in rule_set.queries]
    if args.json:
        print(json.dumps(answers))
    else:
        for answer in answers:
            print(_line(answer))
    return 0


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            # One character more than the parser takes, so that it refuses a huge file that was never read whole.
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(_("%(file)s is not UTF-8 text. Save it as UTF-8.") % {"file": path}) from None


def _asked(text: str, rule_set: RuleSet) -> Query:
    try:
        return parse_query(text, rule_set.variables)
    except ParseError as error:
        raise ParseError(error.reason, error.line, error.column, f"--ask '{text}'") from None


def _answer(model: Model, query: Query, entailing: RuleSet | None) -> dict[str, Any]:
    answer: dict[str, Any] = {"query": write_query(query)}
    try:
        answer["probability"] = model.probability(query.event, query.given)
        if entailing:
            answer["bounds"] = bounds(entailing, query)
    except InputError as error:
        raise InputError(f"{answer['query']}: {error}") from None
    return answer


def _line(answer: dict[str, Any]) -> str:
    line = f"{answer['query']} = {_figure(answer['probability'])}"
    if "bounds" not in answer:
        return line
    low, high = map(_figure, answer["bounds"])
    return _("%(answer)s   entailed: [%(low)s, %(high)s]") % {"answer": line, "low": low, "high": high}


def _figure(probability: float) -> str:
    """Six digits, and more where six would make a likely thing look certain."""
    return f"{probability:.12g}" if probability > 0.999999 else f"{probability:.6g}"


def _report(error: RuleError, files: list[str], as_json: bool) -> None:
    print(f"lexmed: {error.describe(files)}", file=sys.stderr)
    if as_json and isinstance(error, Conflict):
        print(json.dumps({"conflict": [rule.line for rule in error.rules], **({"files": files} if files else {})}))
