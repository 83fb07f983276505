from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.crypto import constant_time_compare


class Token(models.Model):
    """A personal key to the API. Only its hash is kept."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    credentials = models.CharField(max_length=64, help_text="The hash that the owner's sign-ins had at the time.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    last_used_on = models.DateField(null=True)

    def __str__(self) -> str:
        return f"token:{self.pk}"

    @property
    def valid(self) -> bool:
        """Whether the token still works. A new password, a reset or a deactivation ends it, as they end sign-ins."""
        unchanged = constant_time_compare(self.credentials, self.owner.get_session_auth_hash())
        return unchanged and self.owner.is_active and timezone.now() < self.expires_at


class Usage(models.Model):
    """The requests of one caller in one minute. It is a row because the database cache cannot count atomically."""

    caller = models.CharField(max_length=64)
    minute = models.PositiveIntegerField(help_text="Since 1970.")
    spent = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["caller", "minute"], name="usage_by_minute")]

    def __str__(self) -> str:
        return f"usage:{self.pk}"
