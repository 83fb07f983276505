"""Marking a case as reviewed, and getting the comment to its physician."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.models import Episode
from diagnosis.review.models import Review


@transaction.atomic
def mark_reviewed(reviewer: User, episode: Episode, comment: str) -> None:
    # The lock makes the second click of two see the first one's row.
    Episode.objects.select_for_update().filter(pk=episode.pk).values_list("pk").first()
    last = episode.reviews.last()
    if last is None or (last.reviewer_id, last.comment) != (reviewer.pk, comment):
        review = Review.objects.create(episode=episode, reviewer=reviewer, comment=comment, seen=not comment)
        record(reviewer, Action.SAVED, str(review))


def unseen_by(owner: User) -> QuerySet[Review]:
    # Asked this way round, SQLite starts from the few unseen reviews and not from all the owner's episodes.
    return Review.objects.filter(Exists(Episode.objects.filter(pk=OuterRef("episode"), owner=owner)), seen=False)


def note_as_seen(episode: Episode) -> None:
    episode.reviews.filter(seen=False).update(seen=True)
