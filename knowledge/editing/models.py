from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from knowledge.editing.fit_report import FitReport
from knowledge.models import Job, Version

MAX_TITLE = 120


class Draft(models.Model):
    """Knowledge that is being worked on. Every knowledge admin can open every draft."""

    title = models.CharField(max_length=MAX_TITLE)
    files = models.JSONField(help_text="The knowledge base as the text files that are shipped, by name.")
    revision = models.PositiveIntegerField(default=1, help_text="Every write names the revision that it builds on.")
    adapting = models.BooleanField(default=False, help_text="This revision waits for its rules to be induced again.")
    induced = models.BooleanField(default=False, help_text="This revision is the one before it, induced again.")
    based_on = models.ForeignKey(Version, models.PROTECT, related_name="+")
    shipped_fingerprint = models.CharField(max_length=64)
    changed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", help_text="Empty for an upgrade."
    )
    changed_at = models.DateTimeField(default=timezone.now)
    last_request = models.CharField(max_length=64, blank=True, help_text="Tells a double click from a lost race.")
    closed = models.BooleanField(default=False, help_text="Published or discarded. Forms may still be open on it.")
    published_as = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")

    # These belong to one revision. The write that ends it clears them.
    arrays = models.BinaryField(null=True, help_text="The fitted model.")
    report = models.JSONField(null=True, help_text="The checks and the preview, or the rules that cannot be fitted.")
    fit_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    preview_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    publish_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-changed_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("editing:draft", args=[self.pk])

    @property
    def fit_report(self) -> FitReport:
        """Empty until this revision has been fitted."""
        return FitReport.from_json(self.report or {})


class Step(models.Model):
    """A draft as it was at an earlier revision, for undoing, redoing and saying what somebody else changed."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="steps")
    revision = models.PositiveIntegerField()
    files = models.JSONField()
    adapting = models.BooleanField()
    undone = models.BooleanField(default=False, help_text="An undo left this revision, and a redo returns to it.")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Of the change that returning to this step takes back, or makes again.",
    )

    class Meta:
        ordering = ["-revision"]
        constraints = [models.UniqueConstraint(fields=["draft", "revision"], name="one_step_per_revision")]

    def __str__(self) -> str:
        return f"{self.draft_id}/{self.revision}"


class Publication(models.Model):
    """How a version came about: the draft's title, or the version that it restores, and the checks that it breaks."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="publication")
    title = models.CharField(max_length=MAX_TITLE, blank=True)
    restored_from = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    broken_checks = models.JSONField(default=list)
    override_reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return str(self.version_id)


class ShippedCopy(models.Model):
    """The knowledge that a release shipped. The next upgrade finds the site's own changes by comparing with it."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    files = models.JSONField()
    declined = models.BooleanField(default=False, help_text="An admin chose to keep the site's knowledge.")

    def __str__(self) -> str:
        return self.fingerprint
