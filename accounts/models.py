from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class User(AbstractUser):
    is_physician = models.BooleanField(default=False)
    is_knowledge_admin = models.BooleanField(default=False)
    is_reviewer = models.BooleanField(default=False)
    is_account_manager = models.BooleanField(default=False)


class AuditEntry(models.Model):
    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=200, blank=True, help_text="An opaque reference, never patient data.")

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"
