"""`lexmed setup`: run once at each install or upgrade, before the web processes and workers start."""

import os
import sys
from argparse import ArgumentParser, Namespace

from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.operations import exposure


def add_arguments(parser: ArgumentParser) -> None:
    """This command has no arguments. It takes all that it needs from the environment."""


def run(args: Namespace) -> int:
    site.connect()
    site.prepare_database()
    from knowledge import versions
    from knowledge.editing import upgrade

    print(_("The database is up to date."), file=sys.stderr)
    if versions.ensure_first_version():
        print(_("The shipped knowledge will be built once the site is running."), file=sys.stderr)
    elif upgrade.ensure_offered():
        message = _(
            "This release ships newer knowledge. Once the site is running it is published, or, if this site has "
            "changed its knowledge, offered to the knowledge admins as a draft."
        )
        print(message, file=sys.stderr)
    port = os.environ.get("LEXMED_PORT", "8000")
    site.offer_first_account(exposure.public_address() or f"http://127.0.0.1:{port}")
    return 0
