"""Whose turn it is. A waiting request would hold a thread that the calculator needs, so its page asks again instead."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from knowledge.errors import InputError

RUN = threading.Lock()
LARGE_BOARD = threading.Lock()


class Busy(InputError):
    """Someone else has the turn."""


@contextmanager
def turn(lock: "threading.Lock") -> Iterator[None]:
    if not lock.acquire(blocking=False):
        raise Busy(_("The playground is busy with another run. Try again in a moment."))
    try:
        yield
    finally:
        lock.release()
