"""The audit log: who did what, and when. It names a patient only by an opaque reference."""

from django.db import models
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.models import AuditEntry, User


class Action(models.TextChoices):
    SIGNED_IN = "signed_in", _("Signed in")
    REFUSED = "refused", _("Was refused")
    VIEWED = "viewed", _("Viewed")
    SAVED = "saved", _("Saved")
    CHANGED = "changed", _("Changed")
    RELEASED = "released", _("Changed a release")
    EXPORTED = "exported", _("Exported")
    ERASED = "erased", _("Erased")
    HANDOVER_OFFERED = "handover_offered", _("Offered a hand-over")
    HANDOVER_ACCEPTED = "handover_accepted", _("Accepted a hand-over")
    HANDOVER_ENDED = "handover_ended", _("Declined or cancelled a hand-over")
    REASSIGNED = "reassigned", _("Reassigned patients")
    UPLOADED = "uploaded", _("Uploaded")
    PUBLISHED = "published", _("Published")


def record(request_or_user: HttpRequest | User | None, action: Action, subject: str = "") -> None:
    actor = request_or_user.user if isinstance(request_or_user, HttpRequest) else request_or_user
    AuditEntry.objects.create(actor_id=actor.pk if actor else None, action=action, subject=subject)
