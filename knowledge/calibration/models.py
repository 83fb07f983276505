from django.conf import settings
from django.db import models
from django.utils import timezone

from knowledge.cohorts.models import Cohort
from knowledge.editing.models import Draft


class SettingAnswer(models.Model):
    """An admin has said where the site's patients are seen, so it is not asked again."""

    setting = models.CharField(max_length=40)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.setting


class Watch(models.Model):
    """The latest comparison of one source's outcomes with the live version. It holds shares, never a patient."""

    source = models.CharField(max_length=20, primary_key=True, help_text="“released”, or a cohort's number.")
    cohort = models.OneToOneField(Cohort, models.CASCADE, null=True, related_name="+")
    basis = models.CharField(max_length=200, help_text="The version and the cases that were compared.")
    version = models.PositiveIntegerField()
    result = models.JSONField()
    alarm = models.BooleanField(help_text="The gap is beyond chance.")
    foreign = models.BooleanField(default=False, help_text="Not this site's patients, so nobody is told of a gap.")
    checked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.source


class Proposal(models.Model):
    """The figures behind a draft with the local prior."""

    draft = models.OneToOneField(Draft, models.CASCADE, primary_key=True, related_name="proposal")
    result = models.JSONField()

    def __str__(self) -> str:
        return str(self.draft_id)


class Batch(models.Model):
    """Released outcomes that enter and leave every comparison together, so that no two differ by one patient."""

    number = models.PositiveIntegerField(primary_key=True)
    tokens = models.JSONField(help_text="They say only that an episode was counted, so it never passes as new again.")
    digest = models.CharField(max_length=64, help_text="Of all their findings and outcomes. Empty once it is replaced.")
    period = models.IntegerField(help_text="The quarter of its median patient, in which all of them count.")

    def __str__(self) -> str:
        return str(self.number)
