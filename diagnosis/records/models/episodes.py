from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnosis.records.models.patients import Patient

# What lists filter by stands in their indexes, so that even a search that finds nothing never reads the table.
_LATEST_FIRST = ("-last_examined_at", "id", "latest_recommendation")
_REVIEW_FILTERS = (
    "for_review",
    "decisive",
    "version",
    "age_band",
    "sex",
    "recommendation",
    "disposition",
    "agreement",
    "operated",
    "status",
    "outcome",
)


class Status(models.TextChoices):
    OPEN = "open", _("Outcome open")
    CONFIRMED = "confirmed", _("Outcome confirmed")
    LOST = "lost", _("Lost to follow-up")


class Basis(models.TextChoices):
    HISTOLOGY = "histology", _("Histology")
    IMAGING = "imaging", _("Imaging")
    FOLLOW_UP = "follow_up", _("Follow-up")


class Disposition(models.TextChoices):
    """The kind of an action. The first three are the catalogue's; the others are actions that are never advised."""

    HOME = "home", _("Sent home")
    STAY = "stay", _("Kept for observation or work-up")
    OPERATE = "operate", _("Operated")
    ANTIBIOTICS = "antibiotics", _("Antibiotics without operation")
    TRANSFER = "transfer", _("Transfer to another hospital")
    LEFT = "left_against_advice", _("Left against advice")


class Episode(models.Model):
    """One bout of abdominal pain.

    Below `for_learning`, every field repeats what the episode's history says, so that lists and rates over
    many episodes read this table alone. `summary.refresh` keeps them true.
    """

    id = models.UUIDField(primary_key=True, default=uuid4)
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="episodes")
    created_at = models.DateTimeField(default=timezone.now)
    remind_on = models.DateField(null=True, help_text="The physician's own choice of day for the follow-up.")
    retired_at = models.DateTimeField(null=True, help_text="When an upgrade found it too old for the board.")
    awaits_estimate = models.BooleanField(default=False, help_text="A study hides the advice until one is given.")
    silent = models.BooleanField(default=False, help_text="A study hides the advice for good.")
    for_review = models.BooleanField(default=False)
    for_learning = models.BooleanField(default=False)

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    synthetic = models.BooleanField(default=False)
    latest = models.ForeignKey("records.Examination", models.SET_NULL, null=True, related_name="+")
    last_examined_at = models.DateTimeField(default=timezone.now)
    latest_recommendation = models.CharField(max_length=80, blank=True)
    changed_by_upgrade_at = models.DateTimeField(null=True, help_text="Set until a physician has added to the episode.")
    follow_up_on = models.DateField(null=True, help_text="Empty unless the outcome is open.")

    decisive = models.ForeignKey(
        "records.Examination",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The last examination before the decision. Empty if all were withdrawn: then it is no case.",
    )
    advised = models.ForeignKey(
        "records.Examination",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The decisive examination as it stood at the decision: its advice is the advice given.",
    )
    physician = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", help_text="Who examined, not who owns."
    )
    examined_at = models.DateTimeField(null=True)
    quarter = models.PositiveSmallIntegerField(null=True, help_text="20263 is the third quarter of 2026.")
    version = models.ForeignKey("knowledge.Version", models.PROTECT, null=True, related_name="+", db_index=False)
    age_band = models.CharField(max_length=10, blank=True)
    sex = models.CharField(max_length=80, blank=True)
    appendicitis = models.FloatField(null=True)
    estimate = models.FloatField(null=True)
    recommendation = models.CharField(max_length=80, blank=True)
    action = models.CharField(max_length=80, blank=True)
    disposition = models.CharField(max_length=20, choices=Disposition, blank=True)
    agreement = models.BooleanField(null=True, help_text="Empty without a recommendation or without an action.")
    operated = models.BooleanField(default=False, help_text="At any time, also after being sent home first.")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    outcome = models.CharField(max_length=80, blank=True, help_text="An outcome or a group; empty unless confirmed.")
    basis = models.CharField(max_length=10, choices=Basis, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["owner", *_LATEST_FIRST, "outcome"], name="episode_archive"),
            models.Index(fields=["owner", "status", *_LATEST_FIRST], name="episode_by_status"),
            models.Index(fields=["owner", "outcome", *_LATEST_FIRST], name="episode_by_outcome"),
            models.Index(fields=["owner", "follow_up_on", "id"], name="episode_follow_up"),
            models.Index(fields=["owner"], condition=Q(changed_by_upgrade_at__isnull=False), name="episode_upgraded"),
            models.Index(
                fields=["-quarter", "id", *_REVIEW_FILTERS], condition=Q(for_review=True), name="episode_for_review"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=(Q(status="confirmed") & ~Q(outcome="")) | (~Q(status="confirmed") & Q(outcome="")),
                name="only_confirmed_has_outcome",
            )
        ]

    def __str__(self) -> str:
        return f"episode:{self.pk}"

    @property
    def blinded(self) -> bool:
        return self.awaits_estimate or self.silent


class StandingRelease(models.Model):
    """How a physician's new episodes start out."""

    physician = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    for_review = models.BooleanField(default=False)
    for_learning = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"standing release:{self.pk}"
