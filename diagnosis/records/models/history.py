"""What was found, done and learned in an episode. These rows are added to, and never changed."""

from copy import copy
from typing import Any, NoReturn, Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnosis.records.models.episodes import Basis, Disposition, Episode, Status


class FinalQuerySet(models.QuerySet):
    def update(self, **changes: Any) -> NoReturn:
        raise TypeError("A saved entry is never edited; add one that supersedes it.")


class Final(models.Model):
    """A row that can be inserted but never updated."""

    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.model_name}:{self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(*args, **{**kwargs, "force_insert": True})


class ExaminationQuerySet(FinalQuerySet):
    def current(self) -> Self:
        """Neither corrected nor withdrawn."""
        return self.filter(correction__isnull=True, withdrawal__isnull=True)


class Examination(Final):
    """An entry: a first examination, a re-examination or added results, with the advice that was given on it.

    A correction is a new row that supersedes the old one. An entry and all its corrections share a lineage.
    """

    class Kind(models.TextChoices):
        FIRST = "first", _("First examination")
        RESULTS = "results", _("Results added")
        AGAIN = "again", _("Re-examination")

    id = models.UUIDField(primary_key=True, default=uuid4)
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="examinations")
    key = models.CharField(max_length=100, help_text="Chosen by the form or the API's caller.")
    digest = models.CharField(max_length=64, help_text="Of what was sent. With the key, it recognises a repeat.")
    kind = models.CharField(max_length=10, choices=Kind)
    examined_at = models.DateTimeField()
    lineage = models.UUIDField(help_text="The same for an examination and all its corrections.")
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="correction")
    reason = models.TextField(blank=True, help_text="For the correction.")

    version = models.ForeignKey("knowledge.Version", models.PROTECT, related_name="+")
    fingerprint = models.CharField(max_length=64, help_text="Of the knowledge.")
    costs = models.CharField(max_length=80)
    setting = models.CharField(max_length=40, blank=True)
    prior = models.FloatField(null=True, help_text="Only where a number was given in place of a setting.")
    unavailable = models.JSONField(default=list, help_text="The names of the tests that could not be had.")
    software = models.CharField(max_length=40)
    language = models.CharField(max_length=10)
    estimate = models.FloatField(null=True, help_text="The physician's own probability of appendicitis.")
    own_decision = models.CharField(max_length=80, blank=True, help_text="For a study: the action, without advice.")
    blinded = models.BooleanField(default=False, help_text="A study hid the advice, so only its alarms are stored.")
    appendicitis = models.FloatField(null=True, help_text="Empty where a guard allowed no figure.")
    recommendation = models.CharField(max_length=80, blank=True)
    next_test = models.CharField(max_length=40, blank=True)
    stated = models.JSONField(default=dict, help_text="By finding, what the author stated. Empty takes a value back.")
    typed = models.JSONField(help_text="By finding, the text as it was typed.")
    times = models.JSONField(default=dict, help_text="By finding, its time if that is earlier than the entry's.")
    corrected = models.JSONField(default=list, help_text="For a correction, the findings that it changed.")
    findings = models.JSONField(help_text="All that the advice was given on, stated here or not, with their units.")
    sources = models.JSONField(default=dict, help_text="By carried finding, the lineage where it was entered.")
    advice = models.JSONField(help_text="The briefing as it was shown, texts included.")

    objects = ExaminationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["author", "key", "digest"], name="examination_saved_once")]

    def get_absolute_url(self) -> str:
        return reverse("records:examination", args=[self.pk])

    @property
    def carried(self) -> list[str]:
        return sorted(self.sources)

    @property
    def terms(self) -> dict[str, Any]:
        """What its advice depends on beside the findings and the version, as keywords for `brief` and `advise`."""
        return {"costs": self.costs, "prior": self.setting or self.prior, "unavailable": self.unavailable}

    @property
    def present(self) -> Self:
        """The entry as it counts now: itself or, if it has an amendment, a copy with those findings and figures."""
        amendment = getattr(self, "amendment", None)
        if amendment is None:
            return self
        amended = self.with_advice(amendment.advice)
        amended.findings = amendment.findings
        return amended

    def with_advice(self, advice: dict[str, Any]) -> Self:
        """Return a copy that has other advice. The copy is for reading and must not be saved."""
        other = copy(self)
        other.advice, other.appendicitis = advice, advice["appendicitis"]
        other.recommendation, other.next_test = advice["recommendation"] or "", advice["next_test"] or ""
        return other


class Amendment(models.Model):
    """An entry's findings and advice after a change elsewhere in the record. `summary.refresh` derives it."""

    examination = models.OneToOneField(Examination, models.CASCADE, primary_key=True, related_name="amendment")
    findings = models.JSONField()
    advice = models.JSONField(help_text="Its figures, under the examination's own knowledge version and terms.")
    by_upgrade = models.BooleanField(default=False, help_text="No entry changed: a release combines them differently.")

    def __str__(self) -> str:
        return f"amendment:{self.pk}"


class Withdrawal(Final):
    """An examination that should not exist, such as one saved for the wrong patient."""

    examination = models.OneToOneField(Examination, models.CASCADE, related_name="withdrawal")
    reason = models.TextField()

    objects = FinalQuerySet.as_manager()


class Decision(Final):
    """The action taken after an examination. The last one of a lineage counts; an empty action takes it back."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="decisions")
    lineage = models.UUIDField()
    action = models.CharField(max_length=80, blank=True)
    disposition = models.CharField(max_length=20, choices=Disposition, blank=True)
    amended = models.JSONField(null=True, help_text="The amendment's advice, if one stood when this was recorded.")
    reason = models.TextField(blank=True)

    objects = FinalQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]


class OutcomeReport(Final):
    """What the episode turned out to be. The last report counts."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="reports")
    status = models.CharField(max_length=10, choices=Status)
    outcome = models.CharField(max_length=80, blank=True)
    basis = models.CharField(max_length=10, choices=Basis, blank=True)
    operated = models.BooleanField(default=False, help_text="Histology shows an operation that no action records.")
    diagnosis = models.CharField(max_length=200, blank=True)
    reason = models.TextField(blank=True, help_text="Why it replaces the report before it.")

    objects = FinalQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
