"""A program that imports Lexmed's libraries once, and then forks for each command that it is sent.

Importing takes most of a short command's time. Nothing here reads the settings or the environment, so each command
still starts from its own, and ends as any Python process does.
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


def become(arguments, environment, folder, streams):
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
            return become(**json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


if __name__ == "__main__":
    serve()
