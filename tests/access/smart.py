from uuid import uuid4

from tests.access import ANYONE, Url


def declare(cast):
    return {
        "home": Url(ANYONE),
        "launch": Url(ANYONE),
        "callback": Url(ANYONE),
        "form": Url(ANYONE, "GET POST", (uuid4(),)),
    }
