from knowledge.calibration import drift_monitor
from tests.access import ADMINS, Url


def declare(cast):
    return {
        "home": Url(ADMINS, "GET POST"),
        "setting": Url(ADMINS, "GET POST"),
        "job": Url(ADMINS, args=(drift_monitor.request_watch().pk,)),
    }
