"""Reviewers' comments on a physician's own pages."""

from django import template
from django.db.models import QuerySet
from django.urls import reverse

from accounts.models import User
from diagnosis.records.models import Episode, Patient, UnsavedForm
from diagnosis.records.privacy.unsaved import waiting_for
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


@register.simple_tag
def unsaved_comments(reviewer: User) -> QuerySet[UnsavedForm]:
    return waiting_for(reviewer).filter(path__startswith=reverse("review:home"))
