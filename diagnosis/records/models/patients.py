from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Patient(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    pseudonym = models.CharField(max_length=60)
    name = models.CharField(max_length=200, blank=True)
    birth_date = models.DateField(null=True, blank=True)
    record_number = models.CharField(max_length=60, blank=True)
    external_key = models.CharField(max_length=64, blank=True, db_index=True, help_text="See `launches.external_key`.")
    search_text = models.TextField(help_text="The identifiers, folded: SQLite ignores case only in ASCII.")
    synthetic = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1, help_text="Lets a form notice that another one came first.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["owner", "search_text", "id"], name="patient_search")]

    def __str__(self) -> str:
        return f"patient:{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("records:patient", args=[self.pk])


class Handover(models.Model):
    """An offer that a colleague has not accepted. Until then the patient stays with the owner."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    patient = models.OneToOneField(Patient, models.CASCADE, related_name="handover")
    recipient = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    offered_at = models.DateTimeField(default=timezone.now)
    declined = models.BooleanField(default=False, help_text="It then stays until the owner has taken note.")

    def __str__(self) -> str:
        return f"handover:{self.pk}"


class Transfer(models.Model):
    """A change of owner that has happened."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="transfers")
    giver = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    recipient = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    manager = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", help_text="Set for a reassignment."
    )
    by_operator = models.BooleanField(default=False, help_text="Reassigned by a command on the server.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"transfer:{self.pk}"


class UnsavedForm(models.Model):
    """What somebody sent while not signed in, kept briefly so that they need not type it again."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    key = models.UUIDField(unique=True, help_text="The form's own key, so that sending it twice keeps it once.")
    typist = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    patient = models.ForeignKey(Patient, models.CASCADE, null=True, related_name="+")
    path = models.CharField(max_length=200)
    fields = models.JSONField()
    sent_at = models.DateTimeField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"unsaved:{self.pk}"


class PendingScrub(models.Model):
    """An erasure whose traces may still be in the database's files. It says nothing about the patient."""

    def __str__(self) -> str:
        return f"scrub:{self.pk}"


class RecentSearch(models.Model):
    """Lets a search have a URL, for Back and Reload, without a name in the browser's history or in a proxy's log."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    query = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"search:{self.pk}"
