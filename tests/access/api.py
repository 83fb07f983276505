from diagnosis.api import tokens
from diagnosis.records.patients import Identity
from tests.access import ANYONE, MARKER, OWNER, PHYSICIANS, SIGNED_IN, Url
from tests.support.archive import save


def declare(cast):
    people = {person: getattr(cast, person) for person in SIGNED_IN}
    bearers = {
        person: {"Authorization": f"Bearer {tokens.issue(user, f'{MARKER} {person}', 7)}"}
        for person, user in people.items()
    }
    # The day of a token's last use is bookkeeping, but the walk would take it for a write.
    for user in people.values():
        tokens.note_use(tokens.tokens_of(user).get())
    examination = save(cast.physician, Identity(name=MARKER))
    token = tokens.tokens_of(cast.physician).get()
    return {
        "home": Url(ANYONE),
        "openapi": Url(ANYONE),
        "tokens": Url(SIGNED_IN, "GET POST"),
        "revoke": Url(OWNER, "POST", (token.pk,), hidden_from=SIGNED_IN - OWNER),
        "diagnose": Url(ANYONE, "POST", headers=bearers),
        "diagnose_batch": Url(ANYONE, "POST", headers=bearers),
        "catalogue": Url(ANYONE, headers=bearers),
        "risk_assessment": Url(ANYONE, "POST", headers=bearers),
        "examinations": Url(PHYSICIANS, "GET POST", headers=bearers),
        "examination": Url(OWNER, args=(examination.pk,), hidden_from=PHYSICIANS - OWNER, headers=bearers),
        "unknown": Url(ANYONE, "GET HEAD POST PUT PATCH DELETE", ("nowhere",), statuses=(404,)),
    }
