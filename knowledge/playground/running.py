"""Runs a user's rules or network in another process, which can be stopped at its limits where a thread could not."""

import base64
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from knowledge.errors import InputError
from knowledge.playground import limits, run_queue

_PACKAGES = Path(__file__).parents[2]


@dataclass(frozen=True)
class Result:
    model: bytes
    graph: str
    answers: list[dict[str, Any]]

    @classmethod
    def of(cls, work: dict[str, Any]) -> "Result":
        return cls(base64.b64decode(work["model"]), work["graph"], work["answers"])


def run(source: bytes, ask: str = "") -> Result:
    return Result.of(_in_turn(source, {"ask": ask}))


def as_bif(source: bytes) -> str:
    return str(_in_turn(source, {"export": True})["bif"])


def _in_turn(source: bytes, task: dict[str, Any]) -> dict[str, Any]:
    with run_queue.turn(run_queue.RUN):
        result = _in_own_process(source, task)
    if "error" in result:
        raise InputError(result["error"])
    return result


def _in_own_process(source: bytes, task: dict[str, Any]) -> dict[str, Any]:
    request = json.dumps({**task, "catalogues": [str(folder) for folder in settings.LOCALE_PATHS]})
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_PACKAGES), os.environ.get("PYTHONPATH")])),
        "LEXMED_LANGUAGE": get_language() or "en",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", "knowledge.playground.solver_process"],
            input=f"{request}\n".encode() + source,
            stdout=subprocess.PIPE,
            env=environment,
            timeout=limits.WALL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = _(
            "This takes longer than the playground allows, perhaps because the server is busy. "
            "Try again later, or use the command “lexmed query”."
        )
        raise InputError(message) from None
    if process.returncode < 0:
        raise InputError(_("This takes longer than the playground allows. The command “lexmed query” will wait."))
    process.check_returncode()
    result: dict[str, Any] = json.loads(process.stdout)
    return result
