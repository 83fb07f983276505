"""The URLs outside any namespace."""

from tests.access import ANYONE, SIGNED_IN, Url


def declare(cast):
    form = Url(SIGNED_IN, "GET POST")
    # Nobody in the cast has two-factor codes, so the pages about them find nothing.
    return {
        "demo_sign_in": Url(ANYONE, args=("token",), statuses=(404,)),
        "synopsis": Url(ANYONE),
        "healthz": Url(ANYONE, "GET HEAD"),
        "readyz": Url(ANYONE, "GET HEAD"),
        "set_language": Url(ANYONE, "POST"),
        "account_login": Url(ANYONE, "GET POST"),
        "mfa_authenticate": Url(ANYONE, "GET POST"),
        "account_logout": Url(ANYONE, "POST"),
        "account_inactive": Url(ANYONE),
        "account_reauthenticate": form,
        "mfa_reauthenticate": form,
        "account_change_password": form,
        "openid_connect_callback": Url(ANYONE, statuses=(404,)),
        "mfa_index": Url(SIGNED_IN),
        "mfa_activate_totp": form,
        "mfa_deactivate_totp": Url(SIGNED_IN, "GET POST", statuses=(404,)),
        "mfa_view_recovery_codes": Url(SIGNED_IN, statuses=(302, 404)),
        "mfa_generate_recovery_codes": form,
    }
