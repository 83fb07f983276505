"""The `lexmed` command. Each subcommand is a module with `add_arguments` and `run`, imported only when used."""

import argparse
import atexit
import codecs
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path

from knowledge import i18n
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import gettext_noop
from lexmed import __version__

COMMANDS = {
    "serve": gettext_noop("set up and serve the site"),
    "demo": gettext_noop("serve a demo with synthetic patients"),
    "diagnose": gettext_noop("advice for one patient, or for every row of a table"),
    "query": gettext_noop("answer questions over a rule or network file"),
    "induce": gettext_noop("induce rules from case tables"),
    "evaluate": gettext_noop("diagnostic quality on cases with known outcomes"),
    "setup": gettext_noop("prepare or upgrade the database of a site with several processes"),
    "web": gettext_noop("serve such a site's pages"),
    "worker": gettext_noop("do its background work"),
    "backup": gettext_noop("write all stored data to a file"),
    "restore": gettext_noop("read a backup into an empty installation"),
}

_IN_ASCII = {
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "→": "->",
    "−": "-",
    "–": "-",
    "×": "x",
    "≈": "~",
    "⁹": "^9",
    "\u202f": " ",
}


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    i18n.add_catalogue(Path(__file__).parent.parent / "locale")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lexmed.settings")
    # The matrices are small, so threads inside numpy only get in the way of the server's own.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Starting up and reading tables make many objects and little garbage, so collecting less often saves time.
    gc.set_threshold(50_000)
    atexit.register(_skip_the_last_collection)
    codecs.register_error("lexmed.spell_out", _spell_out)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="lexmed.spell_out")
    try:
        return _dispatch(arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"lexmed: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from lexmed.cli.site import database_trouble

        if problem := database_trouble(error):
            print(f"lexmed: {problem}", file=sys.stderr)
            return 1
        raise


def _skip_the_last_collection() -> None:
    """Collecting every module at exit takes a fifth of a short command's time, and the system frees them anyway."""
    if "django.db" in sys.modules:
        from django.apps import apps
        from django.db import connections

        # SQLite moves its write-ahead log into the database file when the last connection closes.
        if apps.ready:
            connections.close_all()
    gc.freeze()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Write in ASCII the signs that a terminal lacks. A question mark in place of ≥ would change the meaning."""
    assert isinstance(error, UnicodeEncodeError)
    signs = error.object[error.start : error.end]
    spelled = (_IN_ASCII.get(sign) or sign.encode("ascii", "backslashreplace").decode() for sign in signs)
    return "".join(spelled), error.end


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    if name == "--version":
        print(__version__)
        return 0
    if name not in COMMANDS:
        from django.core.management import execute_from_command_line

        execute_from_command_line(["lexmed", *arguments])
        return 0
    command = import_module(f"lexmed.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"lexmed {name}", description=_(COMMANDS[name]))
    command.add_arguments(parser)
    return int(command.run(parser.parse_intermixed_args(arguments[1:])))


def _usage() -> str:
    lines = [_("usage: lexmed COMMAND [--help]"), ""]
    lines += [f"  {name:<10}{_(summary)}" for name, summary in COMMANDS.items()]
    lines += ["", _("`lexmed help` lists the commands for looking after a site.")]
    return "\n".join(lines)
