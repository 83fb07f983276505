from tests.access import ANYONE, SIGNED_IN, Url


def declare(cast):
    """Single sign-on is off by default."""
    return {"home": Url(SIGNED_IN, "GET POST", statuses=(404,)), "start": Url(ANYONE, "POST", statuses=(404,))}
