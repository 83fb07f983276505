"""Search texts are stored under a random key, so that no patient's name appears in a URL."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from accounts.models import User
from diagnosis.records.models import Patient, RecentSearch

KEPT_FOR = timedelta(hours=12)


def remember(owner: User, query: str) -> str:
    """Store the query and return the key that stands for it in a URL. An empty query has an empty key."""
    return RecentSearch.objects.create(owner=owner, query=query).pk.hex if query else ""


def recall(owner: User, key: str) -> str:
    try:
        found = RecentSearch.objects.filter(owner=owner, pk=UUID(key))
    except ValueError:
        return ""
    return found.values_list("query", flat=True).first() or ""


def forget_about(patient: Patient) -> None:
    """Delete all searches of the patient's present and former owners, since any of them may name the patient."""
    RecentSearch.objects.filter(
        owner__in=[patient.owner_id, *patient.transfers.values_list("giver", flat=True)]
    ).delete()


def purge_expired() -> None:
    RecentSearch.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
