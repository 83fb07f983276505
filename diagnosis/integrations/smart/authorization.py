"""SMART App Launch: OAuth's authorization code flow with PKCE."""

import re
from base64 import b64encode
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus

from django.utils.translation import gettext as _
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import WebApplicationClient

from diagnosis.integrations.client import Remote, Unavailable, require_listed, unreadable
from diagnosis.integrations.systems import RecordSystem

FHIR_ID = re.compile(r"^(?!\.+$)[A-Za-z0-9._-]{1,200}\Z")
TOKEN = re.compile(r"^[!-~]{1,16000}\Z")
GRANT_SECONDS = 30 * 60
"""The longest that a token is kept."""


@dataclass(frozen=True)
class Pending:
    """A launch that waits for the user to come back from the record system."""

    fhir_url: str
    token_url: str
    verifier: str


@dataclass(frozen=True)
class Grant:
    """The access to one patient's record that a launch has obtained."""

    fhir_url: str
    token: str
    patient: str
    user: int | None
    """Who was signed in to Lexmed at the launch."""
    seconds: int = GRANT_SECONDS
    """How long the token lasts."""


def begin(system: RecordSystem, issuer: str, launch: str, redirect_uri: str, state: str) -> tuple[str, Pending]:
    """Return the URL to send the browser to, and what to keep until it returns.

    Without `launch` the record system asks which patient is meant. `issuer` goes back as the audience just as it came,
    since servers compare the two letter by letter.
    """
    configuration = Remote(system.origins).ask(f"{system.base}/.well-known/smart-configuration")
    authorize_url, token_url = (str(configuration.get(f"{name}_endpoint")) for name in ("authorization", "token"))
    for url in (authorize_url, token_url):
        require_listed(url, system.origins)
    client = WebApplicationClient(system.client_id)
    verifier = client.create_code_verifier(64)
    parameters = {
        "response_type": "code",
        "client_id": system.client_id,
        "redirect_uri": redirect_uri,
        "scope": f"{'launch' if launch else 'launch/patient'} {system.scope}",
        "state": state,
        "aud": issuer,
        "code_challenge": client.create_code_challenge(verifier, "S256"),
        "code_challenge_method": "S256",
        **({"launch": launch} if launch else {}),
    }
    return add_params_to_uri(authorize_url, parameters), Pending(system.fhir_url, token_url, verifier)


def finish(system: RecordSystem, pending: Pending, code: str, redirect_uri: str, user: int | None) -> Grant:
    """Exchange the authorization code for an access token and the patient's id."""
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": redirect_uri,
        "code_verifier": pending.verifier,
    }
    if system.client_secret:
        answer = _ask_with_secret(system, pending.token_url, form)
    else:
        answer = Remote(system.origins).ask(pending.token_url, {**form, "client_id": system.client_id})
    token, patient = answer.get("access_token"), answer.get("patient")
    if not (isinstance(token, str) and TOKEN.fullmatch(token)):
        raise unreadable()
    if not (isinstance(patient, str) and FHIR_ID.fullmatch(patient)):
        raise Unavailable(_("The record system named no patient. Open a patient's record first."))
    return Grant(system.fhir_url, token, patient, user, _lifetime(answer.get("expires_in")))


def _ask_with_secret(system: RecordSystem, url: str, form: dict[str, str]) -> dict[str, Any]:
    """OAuth has the secret URL-encoded before it enters the header, but some servers compare it as it is."""

    def ask(credentials: str) -> dict[str, Any]:
        return Remote(system.origins, f"Basic {b64encode(credentials.encode()).decode()}").ask(url, form)

    encoded = f"{quote_plus(system.client_id)}:{quote_plus(system.client_secret)}"
    plain = f"{system.client_id}:{system.client_secret}"
    try:
        return ask(encoded)
    except Unavailable as refusal:
        if plain == encoded or refusal.remote_status not in (400, 401, 403):
            raise
    return ask(plain)


def _lifetime(expires_in: object) -> int:
    """Return for how many seconds to keep the token. Some servers send `expires_in` as a text."""
    stated = re.fullmatch(r"(\d{1,9})(?:\.\d*)?", str(expires_in), re.ASCII)
    return min(max(int(stated[1]), 1), GRANT_SECONDS) if stated else GRANT_SECONDS
