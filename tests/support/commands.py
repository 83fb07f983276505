"""Runs the `lexmed` command in a process of its own, which is forked and so need not import its libraries."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

ROOT = Path(__file__).parents[2]


@cache
def _fork_server():
    """Start the fork server. It ends with this process, which closes its input."""
    command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py")]
    # Python and numpy read these as they start, so a forked command cannot change them.
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_lexmed(arguments, environment, folder):
    arguments, server = list(map(str, arguments)), _fork_server()
    with NamedTemporaryFile("r", encoding="utf-8") as out, NamedTemporaryFile("r", encoding="utf-8") as err:
        request = {"arguments": arguments, "environment": environment, "folder": str(folder)}
        print(json.dumps(request | {"streams": [os.devnull, out.name, err.name]}), file=server.stdin, flush=True)
        try:
            status = int(server.stdout.readline())
        except BaseException:
            # If the test times out here, a new server must take over, or the next command would get this status.
            _fork_server.cache_clear()
            raise
        return subprocess.CompletedProcess(arguments, status, out.read(), err.read())
