"""`lexmed web`: several web processes under gunicorn."""

from argparse import ArgumentParser, Namespace
from typing import Any

from lexmed.cli import site
from lexmed.operations import exposure, schema
from lexmed.operations.chunked import with_length

THREADS = 4


def add_arguments(parser: ArgumentParser) -> None:
    site.add_address(parser)
    site.add_processes(parser, "LEXMED_WEB_PROCESSES")


def run(args: Namespace) -> int:
    from django.conf import settings
    from django.db import connection
    from gunicorn.app.base import BaseApplication

    exposure.check_address(args.host)
    site.connect()
    schema.require_current_tables()
    connection.close()  # The forked processes would otherwise share this connection.
    passed_on = {"handlers": [], "propagate": True}
    loggers = {"gunicorn.error": {**passed_on, "level": "INFO"}, "gunicorn.access": {**passed_on, "level": "WARNING"}}
    options = {
        "bind": exposure.with_port(args.host, args.port),
        "workers": args.processes,
        "threads": THREADS,
        "logconfig_dict": {**settings.LOGGING, "loggers": loggers},
        "control_socket_disable": True,
    }

    class Server(BaseApplication):  # type: ignore[misc, unused-ignore]
        def load_config(self) -> None:
            for name in options.keys() & self.cfg.settings.keys():
                self.cfg.set(name, options[name])

        def load(self) -> Any:
            from diagnosis.api.limits import MAX_RECORD_BYTES
            from lexmed.wsgi import application

            return with_length(application, MAX_RECORD_BYTES)

    Server().run()
    return 0
