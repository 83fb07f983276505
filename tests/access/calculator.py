from tests.access import ANYONE, Url


def declare(cast):
    return {
        "form": Url(ANYONE, "GET HEAD POST"),
        "update": Url(ANYONE, "POST"),
        "version": Url(ANYONE),
        "report": Url(ANYONE, "POST"),
        "home_sheet": Url(ANYONE),
    }
