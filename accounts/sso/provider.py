"""allauth's OpenID Connect, with an identity that is the issuer's and the subject's together."""

import hashlib
from typing import Any

from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider


class Provider(OpenIDConnectProvider):
    def extract_uid(self, data: dict[str, Any]) -> str:
        """After a change of provider, a stranger may have the same `sub`."""
        token = data.get("id_token") or {}
        subject = token.get("sub")
        if not subject or data.get("userinfo", token).get("sub") != subject:
            raise OAuth2Error("The ID token is missing, or names someone else than the user info")
        return hashlib.sha256(f"{token['iss']} {subject}".encode()).hexdigest()

    def extract_email_addresses(self, data: dict[str, Any]) -> list[Any]:
        """Accounts have no address, so none can match."""
        return []
