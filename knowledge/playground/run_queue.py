"""Lets each web process do one heavy piece of work at a time. A request has its *turn* while it holds the lock.

A waiting request would hold a thread that the calculator needs, so it is refused and its page asks again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from knowledge.errors import InputError

RUN = threading.Lock()
"""Held while rules or a network are fitted, asked or exported."""
LARGE_BOARD = threading.Lock()
"""Held while the distributions of a large model are calculated for its page."""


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
