from knowledge.calibration import watching
from tests.access import ADMINS, Url


def declare(cast):
    return {
        "home": Url(ADMINS, "GET POST"),
        "setting": Url(ADMINS, "GET POST"),
        "job": Url(ADMINS, args=(watching.request_watch().pk,)),
    }
