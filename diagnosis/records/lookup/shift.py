"""Who needs a physician during this shift."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from diagnosis.records.findings import base_of
from diagnosis.records.lookup.search import with_last_action
from diagnosis.records.models import Episode

OVERDUE_FOR = timedelta(days=2)
"""After that an episode is left to the follow-up list."""
MOST = 30


@dataclass(frozen=True)
class Due:
    episode: Episode
    overdue: bool
    test: str
    """The test that the latest advice asks for."""
    action: str


def due_for(owner: User, *, sent_home: bool) -> tuple[list[Due], bool]:
    """The soonest first, and whether there are more."""
    now = timezone.now()
    # With `__in`, SQLite uses the index, which it does not for a bare boolean column.
    due = Episode.objects.filter(owner=owner, sent_home__in=[sent_home], due_at__gt=now - OVERDUE_FOR)
    episodes = list(
        due.select_related("patient", "latest__amendment").defer("latest__advice").order_by("due_at", "id")[: MOST + 1]
    )
    rows = with_last_action(episodes[:MOST])
    return [Due(e, bool(e.due_at and e.due_at <= now), _test(e), action) for e, action in rows], len(episodes) > MOST


def _test(episode: Episode) -> str:
    latest = episode.latest.present if episode.latest and not episode.sent_home else None
    return base_of(latest).test(latest.next_test).label if latest and latest.next_test else ""
