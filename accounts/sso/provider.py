"""allauth's OpenID Connect, with an identity that is the issuer's and the subject's together."""

import hashlib
import logging
from typing import Any

import requests
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter

logger = logging.getLogger(__name__)

_USERNAME_CLAIMS = ("preferred_username", "upn", "unique_name")
"""ADFS sends only the last two."""


class Client(OpenIDConnectOAuth2Adapter):
    def _fetch_user_info(self, access_token: str) -> dict[str, Any]:
        """Return the user info, or nothing if there is none: the ID token is enough, and ADFS answers with 401."""
        if "userinfo_endpoint" not in self.openid_config:
            return {}
        try:
            info = super()._fetch_user_info(access_token)
        except requests.RequestException as error:
            logger.warning("Single sign-on goes on without the user info: %s", error)
            return {}
        return info if isinstance(info, dict) and "sub" in info else {}


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Client

    def extract_uid(self, data: dict[str, Any]) -> str:
        """Return a digest of issuer and subject. After a change of provider, a stranger may have the same `sub`."""
        token = data.get("id_token") or {}
        subject = token.get("sub")
        if not subject or (data.get("userinfo") or token).get("sub") != subject:
            raise OAuth2Error("The ID token is missing, or names someone else than the user info")
        return hashlib.sha256(f"{token['iss']} {subject}".encode()).hexdigest()

    def extract_common_fields(self, data: dict[str, Any]) -> dict[str, str]:
        claims = {**data.get("userinfo", {}), **data["id_token"]}
        texts = {name: value for name, value in claims.items() if isinstance(value, str)}
        username = next(filter(None, map(texts.get, _USERNAME_CLAIMS)), "")
        name = texts.get("name") or f"{texts.get('given_name', '')} {texts.get('family_name', '')}".strip()
        # Windows writes a name as DOMAIN\anna.
        return {"username": username.rpartition("\\")[2], "name": name}

    def extract_email_addresses(self, data: dict[str, Any]) -> list[Any]:
        """Return no address, so that allauth matches no account by one."""
        return []
