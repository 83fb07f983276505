from accounts import links
from accounts.models import Link
from tests.access import ANYONE, MANAGERS, PHYSICIANS, SIGNED_IN, Url


def declare(cast):
    invitation = links.invite(cast.manager, "newcomer", ["physician"]).split("/")[-2]
    reset = links.issue_reset(cast.manager, cast.colleague).split("/")[-2]
    person = (cast.physician.pk,)
    return {
        "profile": Url(SIGNED_IN),
        "who": Url(SIGNED_IN),
        "archive_code": Url(PHYSICIANS, "GET POST"),
        "deputy": Url(PHYSICIANS, "GET POST"),
        "sealed": Url(SIGNED_IN, "GET POST"),
        "join": Url(ANYONE, "GET POST", (invitation,)),
        "reset": Url(ANYONE, "GET POST", (reset,)),
        "people": Url(MANAGERS, "GET POST"),
        "person": Url(MANAGERS, "GET POST", person),
        "deactivate": Url(MANAGERS, "POST", person),
        "reactivate": Url(MANAGERS, "POST", person),
        "issue_reset": Url(MANAGERS, "POST", person),
        "revoke": Url(MANAGERS, "POST", (Link.objects.first().pk,)),
        "policy": Url(MANAGERS, "GET POST"),
        "audit": Url(MANAGERS),
    }
