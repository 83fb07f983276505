"""Who is still in care, and what became of those who are not."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from diagnosis.records.models.episodes import Episode
from diagnosis.records.models.history import Final, FinalQuerySet


class Stage(models.TextChoices):
    DECISION = "decision", _("Awaiting a decision")
    TEST = "test", _("Awaiting a test")
    REVIEW = "review", _("Awaiting a specialist")
    OBSERVED = "observed", _("Observed, to be re-examined")
    THEATRE = "theatre", _("Awaiting theatre")
    ANTIBIOTICS = "antibiotics", _("On antibiotics, to be re-examined")
    HOME = "home", _("At home, to be re-checked")
    LEFT = "left", _("Left against advice, to be re-checked")


class Alarm(models.TextChoices):
    """In the order in which they stand on the board."""

    URGENT = "urgent", _("Urgent: act now")
    CALL_BACK = "call_back", _("Call back now")
    CHANGED = "changed", _("Advice changed: decide again")


class Care(models.Model):
    """An episode's row on the board. `summary.refresh` derives it, and there is none once care has ended."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="care")
    stage = models.CharField(max_length=20, choices=Stage)
    alarm = models.CharField(max_length=20, choices=Alarm, blank=True)
    since = models.DateTimeField()
    due_at = models.DateTimeField()
    appendicitis = models.FloatField(null=True, help_text="This and the following are of the latest moment.")
    next_test = models.CharField(max_length=40, blank=True)
    age = models.TextField(blank=True)
    sex = models.CharField(max_length=80, blank=True)

    def __str__(self) -> str:
        return f"care:{self.pk}"


class Departure(Final):
    """What became of a patient who leaves the board. The last one counts; an empty kind puts the patient back."""

    class Kind(models.TextChoices):
        OPERATED = "operated", _("Operated on")
        RECOVERED = "recovered", _("Re-checked, and well")
        DISCHARGED = "discharged", _("At home, and needs no re-check")
        ELSEWHERE = "elsewhere", _("In the care of another service")
        UNREACHABLE = "unreachable", _("Could not be reached")

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="departures")
    kind = models.CharField(max_length=20, choices=Kind, blank=True)
    note = models.TextField(blank=True)
    risk = models.JSONField(help_text="As it stood then, so that a later rise is noticed.")

    objects = FinalQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
