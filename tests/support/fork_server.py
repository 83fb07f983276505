"""A program that imports Lexmed's libraries once, and then forks for each command that it is sent.

Importing takes most of a short command's time. None of these modules loads Django's settings, so each command still
reads them from its own environment, and ends as any Python process does.
"""

import gc
import json
import os
import runpy
import sys
from importlib import import_module

IMPORTED_ONCE = (
    "celery.app.task",
    "cryptography.x509",
    "django.core.management.commands.migrate",
    "django.db.models",
    "django.template.defaulttags",
    "django.test",
    "environ",
    "fido2.server",
    "jinja2",
    "jwt",
    "knowledge.appendicitis.fitted",
    "knowledge.changes.checks",
    "knowledge.changes.diff",
    "knowledge.changes.merge",
    "knowledge.clinical.briefing",
    "knowledge.learning.induction",
    "knowledge.synopsis.thresholds",
    "knowledge.tables.reading",
    "oauthlib.oauth2",
    "pydantic.main",
    "requests",
    "rich.progress",
    "scipy.sparse",
)


def run_command(arguments, environment, folder, streams):
    """`streams` are the paths for standard input, output and error."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.argv[1:] = arguments
    runpy.run_module("lexmed", run_name="__main__", alter_sys=True)


def serve():
    for name in IMPORTED_ONCE:
        import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            run_command(**json.loads(line))
            return
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
