"""Choosing among the released cases. No page runs a COUNT query, so a page costs the same in any archive."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from diagnosis.records.models import Disposition, Episode, Status
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review.cases import with_examinations
from diagnosis.review.models import Review
from knowledge.base.catalogue import Catalogue

PAGE_SIZE = 25
ORDER = ("-quarter", "id")
"""The latest quarter first. Within it the random ids decide, since an order by time would hint at a case's date."""


@dataclass(frozen=True)
class Selection:
    """The filters of the list of cases. An empty one admits every case. `since` and `until` are quarters."""

    concern: str = ""
    since: int | None = None
    until: int | None = None
    outcome: str = ""
    age: str = ""
    sex: str = ""
    version: int | None = None
    agreement: str = ""
    reviewed: str = ""


def in_period(episodes: QuerySet[Episode], since: int | None, until: int | None) -> QuerySet[Episode]:
    if since:
        episodes = episodes.filter(quarter__gte=since)
    if until:
        episodes = episodes.filter(quarter__lte=until)
    return episodes


def selected(selection: Selection, catalogue: Catalogue) -> QuerySet[Episode]:
    episodes = in_period(released_for_review(), selection.since, selection.until)
    equal = {"age_band": selection.age, "sex": selection.sex, "version": selection.version}
    episodes = episodes.filter(**{field: value for field, value in equal.items() if value})
    if selection.concern:
        episodes = episodes.filter(_concerns(catalogue)[selection.concern])
    if selection.outcome in Status.values:
        episodes = episodes.filter(status=selection.outcome)
    elif selection.outcome:
        episodes = episodes.filter(outcome__in=catalogue.names_within(selection.outcome))
    if selection.agreement:
        episodes = episodes.filter(agreement=selection.agreement == "yes")
    if selection.reviewed:
        reviewed = Q(pk__in=Review.objects.values("episode"))
        episodes = episodes.filter(reviewed if selection.reviewed == "yes" else ~reviewed)
    return episodes


def _concerns(catalogue: Catalogue) -> dict[str, Q]:
    """Return the condition for each kind of case that went wrong, or would have if the advice had been followed."""
    ill_names = catalogue.names_within(catalogue.target)
    ill, well = Q(outcome__in=ill_names), Q(outcome__in=[n for n in catalogue.recordable if n not in ill_names])

    def advised(kind: str) -> Q:
        return Q(recommendation__in=[action.name for action in catalogue.actions_in([kind])])

    return {
        "missed": ill & Q(disposition=Disposition.HOME),
        "needless": well & Q(operated=True),
        "advice_missed": ill & advised(Disposition.HOME),
        "advice_needless": well & advised(Disposition.OPERATE),
    }


def page_after(episodes: QuerySet[Episode], last: Episode | None) -> tuple[list[Episode], bool]:
    """Return the page of episodes that follows `last`, and whether there are more."""
    if last:
        episodes = episodes.filter(quarter__lte=last.quarter).exclude(quarter=last.quarter, pk__lte=last.pk)
    keys = list(episodes.order_by(*ORDER).values_list("pk", flat=True)[: PAGE_SIZE + 1])
    found = with_examinations(released_for_review()).in_bulk(keys[:PAGE_SIZE])
    return [found[key] for key in keys if key in found], len(keys) > PAGE_SIZE
