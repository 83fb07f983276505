"""Who may reach each URL. One module for each namespace, whose `declare(cast)` makes the objects that its URLs
need and returns a `Url` for each name. tests/test_access.py walks them."""

from dataclasses import dataclass, field

FURTHER_PEOPLE = {
    "member": {"is_physician": True},
    "former_member": {"is_physician": True},
    "intruder": {"is_physician": True, "is_account_manager": True},
}
"""In the archive's walk: one who is in the owner's team, one who was, and a manager who made themselves a physician."""

SIGNED_IN = frozenset({"physician", "colleague", "admin", "second_admin", "reviewer", "manager"})
ANYONE = SIGNED_IN | {"anonymous"}
PHYSICIANS = frozenset({"physician", "colleague"})
ADMINS = frozenset({"admin", "second_admin"})
REVIEWERS = frozenset({"reviewer"})
MANAGERS = frozenset({"manager"})
OWNER = frozenset({"physician"})

MARKER = "Zz-private-marker"
"""Put this into private text. It may appear in no answer to someone who is refused."""


@dataclass(frozen=True)
class Url:
    who: frozenset[str]
    methods: str = "GET"
    args: tuple = ()
    hidden_from: frozenset[str] = frozenset()
    """Those who have the role but are strangers to the object: they get 404, as if it did not exist."""
    statuses: tuple[int, ...] = (200, 204, 302, 400, 409, 422)
    """What the permitted may get for a request with no data."""
    headers: dict[str, dict[str, str]] = field(default_factory=dict)
    """By person, for URLs that take a token instead of a cookie."""
