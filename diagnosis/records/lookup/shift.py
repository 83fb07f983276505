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


def changed_by_upgrade(owner: User) -> list[Episode]:
    """The open episodes that have other advice since an upgrade, however old they are. The latest come first."""
    flagged = Episode.objects.filter(owner=owner, changed_by_upgrade_at__isnull=False)
    # Sorting in the query would make the database walk the owner's whole archive in place of the small index.
    times = dict(flagged.values_list("pk", "last_examined_at"))
    newest = sorted(times, key=times.__getitem__, reverse=True)[:MOST]
    episodes = Episode.objects.select_related("patient", "latest__amendment").defer("latest__advice").in_bulk(newest)
    return [episodes[pk] for pk in newest if pk in episodes]


def _test(episode: Episode) -> str:
    latest = episode.latest.present if episode.latest and not episode.sent_home else None
    return base_of(latest).test(latest.next_test).label if latest and latest.next_test else ""
