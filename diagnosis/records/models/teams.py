"""Teams, and whom an owner lets into an episode."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from diagnosis.records.models.episodes import Episode

_ONE_PARTY = Q(colleague=None, team__isnull=False) | Q(team=None, colleague__isnull=False)


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.CharField(max_length=60)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("records:team", args=[self.pk])

    @property
    def reference(self) -> str:
        """How the audit log names it."""
        return f"team:{self.pk}"


class Membership(models.Model):
    """It stays after its end, so that the members can see who was let in and by whom."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)
    removed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    removed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["team", "member"], condition=Q(removed_at=None), name="member_once")
        ]

    def __str__(self) -> str:
        return f"membership:{self.pk}"


class WithParty(models.Model):
    """A row that names either one colleague or one team."""

    colleague = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")

    class Meta:
        abstract = True
        constraints = [models.CheckConstraint(condition=_ONE_PARTY, name="%(class)s_has_one_party")]

    def __str__(self) -> str:
        return f"{self._meta.model_name}:{self.pk}"

    @property
    def party(self) -> User | Team:
        party = self.colleague or self.team
        assert party, "a constraint demands one of them"
        return party


class Share(WithParty):
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="shares")
    ends_at = models.DateTimeField(null=True, help_text="Set once the outcome is known and care has ended.")


class StandingShare(WithParty):
    """Whom a physician's patients in care are shared with from the start."""

    physician = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
