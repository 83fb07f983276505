from datetime import datetime, timedelta
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnosis.records.models import Episode, Examination
from diagnosis.records.models.history import Final, FinalQuerySet
from diagnosis.study.sample_size import SampleSize, sample_size


class Phase(models.TextChoices):
    PLANNED = "planned", _("Not started yet")
    RECRUITING = "recruiting", _("Recruiting")
    FOLLOW_UP = "follow_up", _("In follow-up")
    CLOSED = "closed", _("Finished")


class StudyQuerySet(models.QuerySet):
    def not_over(self) -> Self:
        """Return the studies that are recruiting or have yet to start. There is at most one."""
        return self.filter(ends_at__gt=timezone.now(), stopped_at=None)


class Study(models.Model):
    """A study's protocol, which is written once. Only `enrolled`, `stopped_at` and `closed_at` ever change."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    title = models.CharField(max_length=100)
    opened_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    opened_at = models.DateTimeField(default=timezone.now)
    version = models.ForeignKey("knowledge.Version", models.PROTECT, related_name="+")
    setting = models.CharField(max_length=40, blank=True)
    silent = models.BooleanField()
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField(help_text="The midnight after the last day of recruitment.")
    follow_up_days = models.PositiveSmallIntegerField()
    threshold = models.FloatField(help_text="A probability from this one upwards is a positive result.")
    sensitivity = models.FloatField(help_text="This and the next four are the assumptions for the sample size.")
    specificity = models.FloatField()
    prevalence = models.FloatField()
    precision = models.FloatField(help_text="Half the width of the 95% interval.")
    loss = models.FloatField(help_text="The share of the enrolled that cannot be analysed.")

    enrolled = models.PositiveIntegerField(default=0, help_text="It still counts those who were erased since.")
    stopped_at = models.DateTimeField(null=True, help_text="Set if recruitment ended before the planned day.")
    closed_at = models.DateTimeField(null=True, help_text="Set if the follow-up ended before the planned day.")

    objects = StudyQuerySet.as_manager()

    class Meta:
        ordering = ["-starts_at"]

    def __str__(self) -> str:
        return f"study:{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("study:show", args=[self.pk])

    @property
    def last_day(self) -> datetime:
        return self.ends_at - timedelta(seconds=1)

    @property
    def closes_at(self) -> datetime:
        """The end of the follow-up. Estimates, actions and outcomes that are recorded later do not count."""
        return self.closed_at or (self.stopped_at or self.last_day) + timedelta(days=self.follow_up_days)

    @property
    def phase(self) -> Phase:
        now = timezone.now()
        if now >= self.closes_at:
            return Phase.CLOSED
        if self.stopped_at or now >= self.ends_at:
            return Phase.FOLLOW_UP
        return Phase.RECRUITING if now >= self.starts_at else Phase.PLANNED

    @property
    def needed(self) -> SampleSize:
        return sample_size(self.sensitivity, self.specificity, self.prevalence, self.precision, self.loss)


class Enrolment(models.Model):
    """An episode that belongs to a study. It is deleted when the patient is erased."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="enrolment")
    study = models.ForeignKey(Study, models.PROTECT, related_name="enrolments")

    def __str__(self) -> str:
        return f"enrolment:{self.pk}"


class IndexTest(Final):
    """The physician's answer and Lexmed's, on the same findings and at the same moment.

    “Index test” is the usual term for the test whose accuracy a study measures.
    """

    enrolment = models.OneToOneField(Enrolment, models.CASCADE, primary_key=True, related_name="index_test")
    examination = models.OneToOneField(Examination, models.CASCADE, related_name="+", help_text="It has the estimate.")
    decided = models.CharField(max_length=80, help_text="The disposition of the physician's own decision.")
    appendicitis = models.FloatField(null=True, help_text="Under the study's version. Empty where it gives no figure.")
    advised = models.CharField(max_length=20, blank=True, help_text="The disposition of that version's advice.")
    alarmed = models.BooleanField(help_text="The findings raised an alarm, which the physician has seen.")
    late = models.BooleanField(help_text="The physician may have known the outcome by then.")

    objects = FinalQuerySet.as_manager()
