from tests.access import ANYONE, Url


def declare(cast):
    """No sign-in to Lexmed opens the service: it takes a listed client's JWT."""
    return {"discovery": Url(ANYONE), "patient_view": Url(frozenset(), "POST", statuses=(401,))}
