"""The kinds of background work. Each app declares its own in its `tasks` module."""

from collections.abc import Callable

from knowledge.jobs.run import Run

Work = Callable[[Run], None]
Chore = Callable[[], None]

KINDS: dict[str, Work] = {}
CHORES: list[Chore] = []


def job_kind(name: str) -> Callable[[Work], Work]:
    """The name is stored in job rows, so it outlives a move of the function."""

    def register(work: Work) -> Work:
        KINDS[name] = work
        return work

    return register


def chore(function: Chore) -> Chore:
    """Register short housekeeping. Every web process runs it hourly, so it must be safe to repeat."""
    CHORES.append(function)
    return function
