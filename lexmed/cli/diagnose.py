"""Advice for one patient, or for every row of a table."""

import argparse
import json
from importlib import import_module

from knowledge.base.catalogue import Catalogue
from knowledge.base.settings import read_prior
from knowledge.clinical.advice import alarm
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import InvalidFindings, read_findings
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli.source import current_knowledge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _("Example: lexmed diagnose age=23 sex=male pain_rlq=yes leukocytes=13000")
    parser.add_argument("findings", nargs="*", metavar="NAME=VALUE", help=_("a finding; any may be left out"))
    parser.add_argument("--file", metavar="TABLE", help=_("advise every row of a CSV, TSV, xlsx, xls or ods table"))
    parser.add_argument("--mapping", metavar="NAME", help=_("a shipped column mapping, or the path of your own"))
    parser.add_argument("--costs", metavar="NAME", help=_("a cost matrix other than the default"))
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--setting", metavar="NAME", help=_("a setting other than the default; --list names them"))
    start.add_argument(
        "--prior", metavar="P", help=_("the probability of appendicitis before any finding, such as 0.25")
    )
    parser.add_argument(
        "--unavailable",
        metavar="TESTS",
        type=lambda text: text.replace(",", " ").split(),
        action="extend",
        help=_("tests that cannot be had now, such as mri,ct; --list names them"),
    )
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    parser.add_argument("--details", action="store_true", help=_("also show the rules and the scores' items"))
    parser.add_argument("--list", action="store_true", help=_("list the findings and their values"))


def run(args: argparse.Namespace) -> int:
    prior = args.setting if args.prior is None else read_prior(args.prior)
    if args.file is not None:
        if args.findings or args.details or args.list:
            raise InputError(_("--file cannot be combined with findings, --details or --list."))
        return int(import_module("lexmed.cli.diagnose_table").run(args, prior))
    if args.mapping is not None:
        raise InputError(_("--mapping needs --file."))
    knowledge = current_knowledge()
    if args.list:
        from lexmed.cli.briefing_text import print_findings

        print_findings(knowledge.base)
        return 0
    try:
        readings = read_findings(knowledge.catalogue, _pairs(knowledge.catalogue, args.findings))
    except InvalidFindings as invalid:
        verdict = alarm(knowledge, invalid.readings)
        raise InputError(f"{invalid}\n!! {verdict.urgent_text}" if verdict else str(invalid)) from None
    briefing = brief(knowledge, readings, args.costs, prior, unavailable=args.unavailable or ())
    if args.json:
        print(json.dumps(briefing.to_json(), indent=2))
    else:
        from lexmed.cli.briefing_text import print_briefing

        print_briefing(briefing, details=args.details)
    return 0


def _pairs(catalogue: Catalogue, words: list[str]) -> list[tuple[str, str]]:
    """Return the name and the value of each finding on the command line.

    The shell splits `crp=5 mg/dl` and `leukocytes=13 000`, so a word without “=” continues the value before it.
    """
    pairs: list[list[str]] = []
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name:
            pairs.append([name, value])
        elif word.lower() in catalogue:
            raise InputError(_("“%(name)s” needs a value, written as NAME=VALUE.") % {"name": word})
        elif pairs and not equals:
            pairs[-1][1] += f" {word}"
        else:
            raise InputError(
                _("“%(word)s” is not a finding. Write NAME=VALUE, such as age=23, or give a table with --file.")
                % {"word": word[:60]}
            )
    return [(name, value) for name, value in pairs]
