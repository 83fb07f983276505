"""`lexmed worker`: a Celery worker."""

import logging
from argparse import ArgumentParser, Namespace

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.operations import schema


def add_arguments(parser: ArgumentParser) -> None:
    site.add_processes(parser, "LEXMED_WORKER_PROCESSES")


def run(args: Namespace) -> int:
    from django.conf import settings
    from django.db import connection

    if not settings.CELERY_BROKER_URL:
        raise InputError(_("Set BROKER_URL. Without a broker the web processes do the background work themselves."))
    site.connect()
    schema.require_current_tables()
    connection.close()  # The forked processes would otherwise share this connection.
    from lexmed.celery import app

    logging.captureWarnings(True)  # Celery warns before it sets this itself
    app.start(["--quiet", "worker", f"--concurrency={args.processes}", "--without-gossip", "--without-mingle"])
    return 0
