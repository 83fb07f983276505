import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from knowledge.models import Job

MAX_NAME = 60


class Cohort(models.Model):
    """An uploaded table, reduced to findings and outcomes. Ids and unmapped columns are not kept."""

    name = models.CharField(max_length=MAX_NAME, unique=True)
    fingerprint = models.CharField(max_length=64, unique=True)
    file_digest = models.CharField(max_length=64, help_text="Recognises the file when it is mapped another way.")
    rows = models.PositiveIntegerField()
    labelled = models.PositiveIntegerField(help_text="The rows that have an outcome.")
    packed = models.BinaryField()
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)
    passed_over = models.BooleanField(default=False, help_text="An admin left it out when they last pooled.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Upload(models.Model):
    """A file on its way to becoming a cohort. It may name patients, so only its owner sees it, and not for long."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    file_name = models.CharField(max_length=200)
    size = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    touched_at = models.DateTimeField(auto_now=True)
    mapping = models.JSONField(default=dict)
    survey = models.JSONField(null=True)
    left_out = models.JSONField(default=dict)
    report = models.JSONField(null=True)
    packed = models.BinaryField(null=True, help_text="The cases, once nothing is left to resolve.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.pk)


class Piece(models.Model):
    """A part of an uploaded file. Workers on other hosts read it from here."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    number = models.PositiveSmallIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="one_piece_per_number")]

    def __str__(self) -> str:
        return f"{self.upload_id}/{self.number}"


class LocalStep(models.Model):
    """The counts of the site's released cases, each time that new ones were added. The highest number is current."""

    number = models.PositiveIntegerField(primary_key=True)
    counts = models.TextField()
    counted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return str(self.number)


class CountedCase(models.Model):
    """The hash of an episode's id, kept once it has been counted, so that it never passes as new again."""

    token = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return self.token
