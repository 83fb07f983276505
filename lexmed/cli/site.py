"""What the commands that run or look after a site have in common."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.operations import home, schema


def add_address(parser: ArgumentParser) -> None:
    host, port = os.environ.get("LEXMED_LISTEN", "127.0.0.1"), os.environ.get("LEXMED_PORT", "8000")
    parser.add_argument("--host", default=host, help=_("the address to listen on (default: loopback)"))
    parser.add_argument("--port", type=_port, default=port, help=_("the port (default: 8000)"))


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise ArgumentTypeError(_("a port is a number from 1 to 65535"))
    return int(text)


def add_processes(parser: ArgumentParser, variable: str) -> None:
    default = os.environ.get(variable) or "2"
    parser.add_argument("--processes", type=_count, default=default, help=_("how many (default: 2)"))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(_("the number of processes is 1 or more"))
    return int(text)


def connect() -> None:
    import django
    from django.db import OperationalError, connection

    django.setup()
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(_("The database cannot be read: %(error)s") % {"error": error}) from None


def prepare_database() -> None:
    """Do what would hold up requests, before any is served: migrate, and rewrite the file after an erasure."""
    from diagnosis.records.privacy.scrubbing import scrub

    schema.migrate()
    scrub(at_start=True)


def database_trouble(error: Exception) -> str:
    """Return what to tell the operator about a database error, or an empty text for any other error."""
    from django.db import DatabaseError, OperationalError

    # Only the first line: the rest may quote a row.
    facts = {"error": str(error).partition("\n")[0], "path": home.database_file()}
    if isinstance(error, OperationalError):
        return _("The database cannot be used: %(error)s. Check the free disk space and the connection.") % facts
    # SQLite reports a damaged file as the base class, and everything else as one of its subclasses.
    if type(error) is DatabaseError:
        return _("The database is damaged: %(error)s. Move %(path)s* aside, then use `lexmed restore`.") % facts
    return ""


def offer_first_account(address: str) -> None:
    from accounts.links import first_account_link

    if path := first_account_link():
        print(_("Create the first account, once, at %(address)s") % {"address": address + path}, file=sys.stderr)
