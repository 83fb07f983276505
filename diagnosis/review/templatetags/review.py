"""Reviewers' comments on a physician's own pages."""

from django import template

from accounts.models import User
from diagnosis.records.models import Episode, Patient
from diagnosis.review import comments
from diagnosis.review.models import Review

register = template.Library()


@register.simple_tag
def reviews_of(episode: Episode) -> list[Review]:
    return list(episode.reviews.select_related("reviewer"))


@register.simple_tag
def newly_commented(owner: User) -> list[Patient]:
    unseen = comments.unseen_by(owner).select_related("episode__patient")[:20]
    return list(dict.fromkeys(review.episode.patient for review in unseen))


@register.simple_tag
def new_comments_about(physician: User) -> int:
    return comments.unseen_about(physician).count()
