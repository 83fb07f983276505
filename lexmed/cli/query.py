"""`lexmed query`: answer questions over rule files, a network file or the knowledge in use."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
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
from knowledge.engine.files import decode, read_limited
from knowledge.engine.networks import Network, is_network, parse_network, write_bif
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli.progress import progress

_MANY_RULES = 2000
_QUIET_SECONDS = 1


@dataclass(frozen=True)
class _Source:
    """The rules, the network or the fitted knowledge that the questions are put to."""

    rule_set: RuleSet
    """For a network it holds only the variables."""
    files: tuple[str, ...] = ()
    """The file that each rule comes from. It is empty unless several files were read."""
    network: Network | None = None
    model: Model | None = None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help=_("rule files, read as one, or one network file")
    )
    parser.add_argument("--knowledge", action="store_true", help=_("ask Lexmed's own knowledge in place of files"))
    parser.add_argument(
        "--ask", action="append", metavar="'P(…)'", help=_("answer this in place of the QP lines; may be repeated")
    )
    parser.add_argument("--bounds", action="store_true", help=_("also show the range that the rules alone entail"))
    parser.add_argument("--export", type=Path, metavar="NEW.bif", help=_("write the model as a Bayesian network"))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))


def run(args: Namespace) -> int:
    if bool(args.files) == args.knowledge:
        raise InputError(_("Name the files to ask, or give --knowledge, but not both."))
    if args.export and args.export.exists() and any(args.export.samefile(path) for path in args.files):
        raise InputError(_("The export would overwrite the file that it is made from."))
    source = _own_knowledge() if args.knowledge else _read(args.files)
    rule_set = source.rule_set
    queries = [_asked(text, rule_set) for text in args.ask] if args.ask else rule_set.queries
    try:
        model = source.model or _fit(rule_set)
    except RuleError as error:
        _report(error, [source.files[index] for index in error.indices] if source.files else [], args.json)
        return 1
    answers = [_answer(model, query, source, args.bounds) for query in queries]
    if args.export:
        args.export.write_text(write_bif(source.network or Network.from_model(model)), encoding="ascii")
        print(_("Wrote %(file)s.") % {"file": args.export}, file=sys.stderr)
    elif not queries:
        print(_("The model is consistent. To ask it something, use --ask."), file=sys.stderr)
    if args.json:
        print(json.dumps(answers))
    else:
        for answer in answers:
            print(_line(answer))
    return 0


def _own_knowledge() -> _Source:
    from lexmed.cli.source import current_knowledge

    knowledge = current_knowledge()
    return _Source(knowledge.base.rule_set(), model=knowledge.model)


def _read(paths: list[Path]) -> _Source:
    contents = {str(path): read_limited(path) for path in paths}
    for file, data in contents.items():
        if is_network(data):
            if len(contents) > 1:
                raise InputError(_("%(file)s is a network, which can only be read by itself.") % {"file": file})
            network = parse_network(data, file)
            return _Source(RuleSet(network.variables, ()), network=network, model=network.model())
    parts = parse_files({file: decode(data, file) for file, data in contents.items()})
    rule_set = RuleSet(
        next(iter(parts.values())).variables,
        tuple(rule for part in parts.values() for rule in part.rules),
        tuple(query for part in parts.values() for query in part.queries),
    )
    return _Source(rule_set, tuple(file for file, part in parts.items() for _rule in part.rules if len(parts) > 1))


def _fit(rule_set: RuleSet) -> Model:
    """Progress is shown from the start for many rules, and for a few once they turn out to take long."""
    with ExitStack() as shown:
        start = time.monotonic()

        @cache
        def bar() -> Callable[[float], None]:
            return shown.enter_context(progress(_("Fitting the rules")))

        def report(share: float) -> None:
            if len(rule_set.rules) > _MANY_RULES or (share < 1 and time.monotonic() - start >= _QUIET_SECONDS):
                bar()(share)

        report(0)
        return fit(rule_set, progress=report)


def _asked(text: str, rule_set: RuleSet) -> Query:
    try:
        return parse_query(text, rule_set.variables)
    except ParseError as error:
        raise ParseError(error.reason, error.line, error.column, f"--ask '{text}'") from None


def _answer(model: Model, query: Query, source: _Source, with_bounds: bool) -> dict[str, Any]:
    answer: dict[str, Any] = {"query": write_query(query)}
    try:
        answer["probability"] = probability = model.probability(query.event, query.given)
        if with_bounds:
            # A network fixes every probability, so its lower and upper bounds are the same.
            answer["bounds"] = (probability, probability) if source.network else bounds(source.rule_set, query)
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
    """Return six significant digits, or twelve where six would round a probability up to 1."""
    return f"{probability:.12g}" if probability > 0.999999 else f"{probability:.6g}"


def _report(error: RuleError, files: list[str], as_json: bool) -> None:
    print(f"lexmed: {error.describe(files)}", file=sys.stderr)
    if as_json and isinstance(error, Conflict):
        print(json.dumps({"conflict": [rule.line for rule in error.rules], **({"files": files} if files else {})}))
