"""Lists of a physician's episodes. No page runs a COUNT query, so a page costs the same in an archive of any size."""

from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import User
from diagnosis.records.course.entries import in_course, standing_decisions
from diagnosis.records.findings import catalogue_of
from diagnosis.records.labels import action_labels
from diagnosis.records.models import Decision, Episode, Examination, Status
from diagnosis.records.patients import matching
from knowledge.base.catalogue import Catalogue

PAGE_SIZE = 25
COUNTED_UP_TO = 99
_MANY = 500


@dataclass(frozen=True)
class Selection:
    query: str = ""
    outcome: str = ""
    """A status, an outcome or a group of outcomes."""
    advice: str = ""
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Page:
    episodes: list[Episode]
    number: int
    has_more: bool


def selected(owner: User, selection: Selection, catalogue: Catalogue) -> QuerySet[Episode]:
    episodes = _found(owner, selection.query).order_by("-last_examined_at", "id")
    if selection.outcome in Status.values:
        episodes = episodes.filter(status=selection.outcome)
    elif selection.outcome:
        episodes = episodes.filter(outcome__in=catalogue.names_within(selection.outcome))
    if selection.advice:
        episodes = episodes.filter(latest_recommendation=selection.advice)
    zone = timezone.get_current_timezone()
    if selection.since:
        episodes = episodes.filter(last_examined_at__gte=datetime.combine(selection.since, time.min, zone))
    if selection.until:
        episodes = episodes.filter(last_examined_at__lte=datetime.combine(selection.until, time.max, zone))
    return episodes


def _found(owner: User, query: str) -> QuerySet[Episode]:
    """Return the owner's episodes whose patient matches the query.

    A few matching patients are looked up by their ids. With many, it is quicker to go through the latest episodes until
    a page is full.
    """
    if not query:
        return Episode.objects.filter(owner=owner)
    patients = matching(owner, query)
    if len(few := list(patients.values_list("pk", flat=True)[:_MANY])) < _MANY:
        return Episode.objects.filter(patient__in=few)
    return Episode.objects.filter(Exists(patients.filter(pk=OuterRef("patient"))), owner=owner)


def awaiting_follow_up(owner: User) -> QuerySet[Episode]:
    """The longest overdue first, then those that will be due."""
    return Episode.objects.filter(owner=owner, follow_up_on__isnull=False).order_by("follow_up_on", "id")


def with_last_action(episodes: list[Episode]) -> list[tuple[Episode, str]]:
    """Pair each episode with the label of its latest action. `Episode.action` is that of the decisive examination."""
    decisions = standing_decisions(Decision.objects.filter(episode__in=episodes))
    history = Examination.objects.filter(episode__in=episodes).select_related("withdrawal").defer("advice")
    decided = [e for e in in_course(history) if e.lineage in decisions]
    labels = {e.episode_id: action_labels(catalogue_of(e))[decisions[e.lineage].action] for e in decided}
    return [(episode, labels.get(episode.pk, "")) for episode in episodes]


def number_due(owner: User) -> int:
    """Return how many follow-ups are due. Counting stops at one more than `COUNTED_UP_TO`."""
    return awaiting_follow_up(owner).filter(follow_up_on__lte=timezone.localdate())[: COUNTED_UP_TO + 1].count()


def page_of(episodes: QuerySet[Episode], number: int) -> Page:
    start = (number - 1) * PAGE_SIZE
    # The ids come from an index alone; only this page's rows are then joined.
    ids = list(episodes.values_list("pk", flat=True)[start : start + PAGE_SIZE + 1])
    by_id = (
        Episode.objects.select_related("patient", "latest__amendment").defer("latest__advice").in_bulk(ids[:PAGE_SIZE])
    )
    return Page([by_id[pk] for pk in ids if pk in by_id], number, len(ids) > PAGE_SIZE)


def page_number(given: object) -> int:
    text = str(given)
    return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1


def changed_by_upgrade(owner: User) -> list[Episode]:
    """The open episodes that have other advice since an upgrade, however old they are. The latest come first."""
    flagged = Episode.objects.filter(owner=owner, changed_by_upgrade_at__isnull=False)
    # Sorting in the query would make the database walk the owner's whole archive in place of the small index.
    times = dict(flagged.values_list("pk", "last_examined_at"))
    newest = sorted(times, key=times.__getitem__, reverse=True)[:PAGE_SIZE]
    episodes = Episode.objects.select_related("patient", "latest__amendment").defer("latest__advice").in_bulk(newest)
    return [episodes[pk] for pk in newest if pk in episodes]
