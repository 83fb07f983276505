"""Single sign-on as the environment sets it up. The settings import this module before Django is set up."""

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
    """Pairs of a value of the claim and the role that it gives."""
    claim: str = "roles"
    name: str = "OpenID Connect"
    scope: str = "openid profile"

    def roles_in(self, claims: Mapping[str, Any]) -> list[Role]:
        values = self.claim_in(claims)
        listed = values if isinstance(values, list) else [values]
        granted = [role for value, role in self.roles if value in listed]
        return [role for role in Role if role in granted]

    def claim_in(self, claims: Mapping[str, Any]) -> Any:
        """Return the claim's value, or None. Its name may hold dots itself, or be a path: `realm_access.roles`."""
        values: Any = claims
        for step in [self.claim] if self.claim in claims else self.claim.split("."):
            values = values.get(step) if isinstance(values, Mapping) else None
        return values

    def is_left_out_of(self, claims: Mapping[str, Any]) -> bool:
        """Whether the provider says that the claim is elsewhere, as Entra does for someone in too many groups."""
        elsewhere = claims.get("_claim_names")
        named = isinstance(elsewhere, Mapping) and not {self.claim, self.claim.partition(".")[0]}.isdisjoint(elsewhere)
        return named or (self.claim == "groups" and bool(claims.get("hasgroups")))
