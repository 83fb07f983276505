"""Single sign-on as the environment sets it up. Read before Django is set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from accounts.roles import Role

PROVIDER_ID = "sso"


@dataclass(frozen=True)
class SingleSignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    roles: tuple[tuple[str, str], ...]
    """A value of the claim, and a role that it gives."""
    claim: str = "roles"
    name: str = "OpenID Connect"
    scope: str = "openid profile"

    def roles_in(self, claims: Mapping[str, Any]) -> list[Role]:
        """The claim's name may hold dots itself, or be a path: `realm_access.roles`."""
        values: Any = claims
        for step in [self.claim] if self.claim in claims else self.claim.split("."):
            values = values.get(step) if isinstance(values, Mapping) else None
        listed = values if isinstance(values, list) else [values]
        return [role for role in Role if any(value in listed and given == role for value, given in self.roles)]
