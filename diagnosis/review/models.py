from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from diagnosis.records.models import Episode
from knowledge.models import Job


class CaseCode(models.Model):
    """What reviewers call an episode. It is random, so it leads to no record and to no entry of the audit log."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="case_code")
    code = models.CharField(max_length=10, unique=True)

    def __str__(self) -> str:
        return self.code


class PhysicianCode(models.Model):
    physician = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    code = models.CharField(max_length=10, unique=True)

    def __str__(self) -> str:
        return self.code


class Review(models.Model):
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="reviews")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    comment = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    for_physician = models.BooleanField(default=True, help_text="Whoever examined may read it, owner or not.")
    seen = models.BooleanField(default=False, help_text="By the patient's owner.")
    seen_by_physician = models.BooleanField(default=False, help_text="By whoever examined, owner or not.")

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(fields=["episode"], condition=models.Q(seen=False), name="review_unseen"),
            models.Index(
                fields=["episode"], condition=models.Q(seen_by_physician=False), name="review_unseen_physician"
            ),
        ]

    def __str__(self) -> str:
        return f"review:{self.pk}"


class Analysis(models.Model):
    """A report, a replay or an evaluation that a reviewer asked for, and its result."""

    class Kind(models.TextChoices):
        REPORT = "report"
        REPLAY = "replay"
        EVALUATION = "evaluation"

    id = models.UUIDField(primary_key=True, default=uuid4)
    kind = models.CharField(max_length=10, choices=Kind)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
    question = models.JSONField()
    of_archive = models.BooleanField(default=True)
    table = models.BinaryField(null=True, help_text="An uploaded table, until it has been read.")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    result = models.TextField(blank=True, help_text="JSON as text, since PostgreSQL would reorder its keys.")
    discarded = models.BooleanField(default=False, help_text="A case that it may rest on was withdrawn or erased.")

    def __str__(self) -> str:
        return f"{self.kind}:{self.pk}"


class ChangedAdvice(models.Model):
    """A case whose advice differs between the two sides of a replay."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="changes", db_index=False)
    position = models.PositiveIntegerField()
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="+")
    first = models.CharField(max_length=80, blank=True)
    second = models.CharField(max_length=80, blank=True)
    first_appendicitis = models.FloatField(null=True)
    second_appendicitis = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["analysis", "position"], name="one_change_per_position")]

    def __str__(self) -> str:
        return f"{self.analysis_id}/{self.position}"
