"""What the frame around every page shows."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Value
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts.models import User
from accounts.roles import Role, has_role
from diagnosis.records.sharing import handover
from diagnosis.review import comments
from lexmed.demo.sign_in_links import physicians_links

SECTIONS = (
    ("calculator:form", gettext_noop("Calculator"), None),
    ("smart:home", gettext_noop("Record system"), None),
    ("records:board", gettext_noop("Board"), Role.PHYSICIAN),
    ("records:home", gettext_noop("Patients"), Role.PHYSICIAN),
    ("editing:home", gettext_noop("Knowledge"), Role.KNOWLEDGE_ADMIN),
    ("cohorts:home", gettext_noop("Cohorts"), Role.KNOWLEDGE_ADMIN),
    ("playground:home", gettext_noop("Playground"), None),
    ("review:home", gettext_noop("Review"), Role.REVIEWER),
    ("accounts:people", gettext_noop("Accounts"), Role.ACCOUNT_MANAGER),
)
# The pages that do not belong to the section of their namespace.
_SECTION_OF = {
    **dict.fromkeys(("review:comments", "study:take_part"), "records:home"),
    **dict.fromkeys(("study:home", "study:show"), "review:home"),
    **dict.fromkeys(("records:board", "records:wall", "records:shift"), "records:board"),
}


@dataclass(frozen=True)
class Link:
    url: str
    label: str
    current: bool
    waiting: int
    """Offers and comments that this person has not dealt with."""


def frame(request: HttpRequest) -> dict[str, Any]:
    provider = settings.SINGLE_SIGN_ON and settings.SINGLE_SIGN_ON.name
    return {
        "navigation": lambda: _links(request),
        "demo": settings.LEXMED_DEMO,
        "demo_sign_ins": physicians_links,
        "single_sign_on": provider,
    }


def _links(request: HttpRequest) -> list[Link]:
    match = request.resolver_match
    # This is the name of one section's URL, or else a namespace that the current section's name begins with.
    here = _SECTION_OF.get(match.view_name, f"{match.namespace}:") if match else ":"
    user = getattr(request, "user", None)
    return [
        Link(
            reverse(name),
            _(label),
            name == here or (name.startswith(here) and name not in _SECTION_OF),
            _waiting(user) if user and name == "records:home" else 0,
        )
        for name, label, role in SECTIONS
        if role is None or (user and has_role(user, role))
        if name != "smart:home" or settings.RECORD_SYSTEMS
    ]


def _waiting(physician: User) -> int:
    with connection.cursor() as cursor:
        cursor.execute(*_waiting_query(physician.pk))
        return int(cursor.fetchone()[0])


@lru_cache(maxsize=1000)
def _waiting_query(physician_id: int) -> tuple[str, tuple[Any, ...]]:
    """Return the SQL that counts what waits for a physician, with its parameters.

    Building it takes far longer than running it, so it is kept. None of the lists may therefore depend on the time.
    """
    physician = User(pk=physician_id)
    declined = handover.offers_by(physician).filter(declined=True)
    lists = handover.offers_to(physician), declined, comments.unseen_by(physician), comments.unseen_about(physician)
    # The lists are of different models, so each row stands as a 1 in their union.
    first, *others = (each.order_by().values_list(Value(1)) for each in lists)
    sql, parameters = first.union(*others, all=True).query.sql_with_params()
    return f"SELECT COUNT(*) FROM ({sql}) AS waiting", parameters
