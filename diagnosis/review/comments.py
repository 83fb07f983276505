"""Marking a case as reviewed, and getting the comment to its physician."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.models import Decision, Episode, Examination, Patient
from diagnosis.review.models import Review


def belongs_to_a_colleague(episode: Episode) -> bool:
    """Return whether the patient's owner is not the physician who examined, as after a hand-over."""
    return episode.owner_id != episode.physician_id


@transaction.atomic
def mark_reviewed(reviewer: User, episode: Episode, comment: str, *, tell_physician: bool = False) -> None:
    """Store the review for the patient's owner.

    A comment may give the outcome away, so a physician who is not the owner gets it only with `tell_physician`.
    """
    # After a double click, the lock makes the second request wait and find the review that the first one saved.
    current = Episode.objects.select_for_update().filter(pk=episode.pk).only("owner", "physician").first() or episode
    for_physician = tell_physician or not belongs_to_a_colleague(current)
    last = episode.reviews.last()
    if last is None or (last.reviewer_id, last.comment, last.for_physician) != (reviewer.pk, comment, for_physician):
        review = Review.objects.create(
            episode=episode,
            reviewer=reviewer,
            comment=comment,
            for_physician=for_physician,
            seen=not comment,
            seen_by_physician=not (comment and for_physician),
        )
        record(reviewer, Action.SAVED, str(review))


def unseen_by(owner: User) -> QuerySet[Review]:
    # With EXISTS, SQLite starts from the few unseen reviews and not from all the owner's episodes.
    return Review.objects.filter(Exists(Episode.objects.filter(pk=OuterRef("episode"), owner=owner)), seen=False)


def about(physician: User) -> QuerySet[Review]:
    """Return the comments for the physician on released cases that they examined and that belong to a colleague."""
    examined = Episode.objects.filter(pk=OuterRef("episode"), physician=physician, for_review=True)
    return Review.objects.filter(Exists(examined.exclude(owner=physician)), for_physician=True).exclude(comment="")


def own_parts(physician: User, reviews: Sequence[Review]) -> list[tuple[Review, Examination, str]]:
    """Return each review with the examination and the action as this physician last saved them.

    Whatever others recorded, such as a correction or the outcome, is for those who can open the patient.
    """
    own = {"author": physician, "episode__in": [review.episode_id for review in reviews]}
    entries = {entry.lineage: entry for entry in Examination.objects.filter(**own).defer("advice").order_by("saved_at")}
    actions = dict(Decision.objects.filter(**own).values_list("lineage", "action"))
    cases = ((review, review.episode.decisive) for review in reviews)
    return [(review, entries[case.lineage], actions.get(case.lineage, "")) for review, case in cases if case]


def unseen_about(physician: User) -> QuerySet[Review]:
    return about(physician).filter(seen_by_physician=False)


def note_as_seen(patient: Patient, **_signal: object) -> None:
    """Mark the patient's reviews as read, since the owner has just been shown the page that holds them."""
    reviews = Review.objects.filter(episode__patient=patient)
    _set(reviews, "seen")
    _set(reviews.filter(episode__physician=patient.owner_id), "seen_by_physician")


def note_as_seen_by_physician(reviews: Iterable[Review]) -> None:
    _set(Review.objects.filter(pk__in=[review.pk for review in reviews]), "seen_by_physician")


def _set(reviews: QuerySet[Review], flag: str) -> None:
    # Read first: on SQLite even an update of no rows waits for the write lock.
    if unseen := list(reviews.filter(**{flag: False}).values_list("pk", flat=True)):
        Review.objects.filter(pk__in=unseen).update(**{flag: True})
