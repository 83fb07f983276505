from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone


class Version(models.Model):
    """Published knowledge. The highest number is live; restoring an old one publishes it again."""

    number = models.PositiveIntegerField(primary_key=True)
    files = models.JSONField(help_text="The knowledge base as the text files that are shipped, by name.")
    fingerprint = models.CharField(max_length=64)
    shipped_fingerprint = models.CharField(max_length=64, help_text="The shipped knowledge it descends from.")
    published_at = models.DateTimeField(default=timezone.now)
    published_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    reason = models.TextField()

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return str(self.number)

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Examinations point at a version for what they were advised from, so one is never overwritten.
        super().save(*args, **{**kwargs, "force_insert": True})


class Fit(models.Model):
    """A fitted model of a version: number 0 is the main one. Its resamples follow, and then any differential."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="fits")
    number = models.PositiveSmallIntegerField()
    arrays = models.BinaryField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["version", "number"], name="one_fit_per_number")]

    def __str__(self) -> str:
        return f"{self.version_id}/{self.number}"


class Job(models.Model):
    """Background work. The row alone holds a job's state; a message to a worker only tells it which row to try."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    PENDING = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=50)
    input = models.JSONField(default=dict)
    language = models.CharField(max_length=10, default="en")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def pending(self) -> bool:
        return self.state in self.PENDING
