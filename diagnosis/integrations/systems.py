"""The record systems that the operator has listed. Lexmed talks to no other server.

The settings import this module, so it must work before Django is set up.
"""

import tomllib
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from knowledge.errors import InputError
from knowledge.i18n import gettext as _

SCOPE = " ".join(f"patient/{kind}.read" for kind in ("Patient", "Observation", "Condition", "Procedure", "Encounter"))
_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """Return the URL's scheme, host and port. Empty if it is not HTTP(S), or if parsers might read it differently."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    plain = url.isascii() and url.isprintable() and not set(parts.netloc) & set("@\\% ;,*'")
    if not (plain and host and parts.scheme in _PORTS):
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def is_protected(url: str) -> bool:
    """Return whether a request to the URL is encrypted or stays on this machine."""
    if not origin_of(url):
        return False
    parts = urlsplit(url)
    try:
        return parts.scheme == "https" or parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _protected(url: str) -> str:
    if not is_protected(url):
        raise ValueError(_("give an address that starts with https://"))
    return url


Url = Annotated[str, AfterValidator(_protected)]


class RecordSystem(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    fhir_url: Url
    """The FHIR base as the operator wrote it. Some servers compare it with `aud` down to a final slash."""
    client_id: str = Field(min_length=1)
    client_secret: str = Field("", repr=False)
    scope: str = SCOPE
    other_origins: tuple[Url, ...] = ()
    """The origins of its authorization server and its pages, where they differ from the FHIR server's."""
    cds_issuer: str = ""
    cds_jwks_url: Url | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if bool(self.cds_issuer) != bool(self.cds_jwks_url):
            raise ValueError(_("give both cds_issuer and cds_jwks_url, or neither"))
        return self

    @property
    def base(self) -> str:
        return self.fhir_url.rstrip("/")

    @property
    def origins(self) -> list[str]:
        return list(dict.fromkeys(map(origin_of, (self.fhir_url, *self.other_origins))))


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    systems: tuple[RecordSystem, ...] = ()


def read_systems(path: str) -> tuple[RecordSystem, ...]:
    if not path:
        return ()
    try:
        return _File.model_validate(tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))).systems
    except ValidationError as invalid:
        # Pydantic's own text would quote the secret.
        fault = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in invalid.errors())
    except (OSError, ValueError) as error:
        fault = str(error)
    raise InputError(_("The file that LEXMED_RECORD_SYSTEMS names cannot be used: %(fault)s") % {"fault": fault})
