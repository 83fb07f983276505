"""The shipped examples, fitted and answered.

They take milliseconds, so they run within the request, outside `run_queue`, and nothing is stored.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.http import Http404

from knowledge.engine import Conflict, Model
from knowledge.i18n import language
from knowledge.playground import solver_process
from knowledge.playground.examples import EXAMPLES, Example
from knowledge.playground.running import Result


@dataclass(frozen=True)
class Lesson:
    """An example has a model, or else a conflict to show."""

    example: Example
    model: Model | None = None
    graph: str = ""
    answers: tuple[dict[str, Any], ...] = ()
    conflict: str = ""


def lesson(key: str) -> Lesson:
    if key not in EXAMPLES:
        raise Http404
    return _worked(key, language())


def answer(key: str, query: str) -> dict[str, Any]:
    return _answered(key, query, language())


def as_bif(key: str) -> str:
    return str(solver_process.export(EXAMPLES[key].text.encode())["bif"])


@lru_cache
def _worked(key: str, _language: str) -> Lesson:
    """Return the example's result.

    `_language` is only part of the cache's key, since the result holds translated text.
    """
    example = EXAMPLES[key]
    try:
        result = Result.of(solver_process.work(example.text.encode(), ""))
    except Conflict as conflict:
        return Lesson(example, conflict=str(conflict))
    return Lesson(example, Model.from_bytes(result.model), result.graph, tuple(result.answers))


@lru_cache
def _answered(key: str, query: str, _language: str) -> dict[str, Any]:
    return Result.of(solver_process.work(EXAMPLES[key].text.encode(), query)).answers[0]
