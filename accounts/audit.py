"""The audit log: who did what, and when. It names a patient only by an opaque reference."""

from django.db import models
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.models import AuditEntry, User


class Action(models.TextChoices):
    SIGNED_IN = "signed_in", _("Signed in")
    SIGNED_OUT = "signed_out", _("Signed out")
    EXPIRED = "expired", _("Sign-in expired")
    SIGN_IN_FAILED = "sign_in_failed", _("Failed to sign in")
    INVITED = "invited", _("Issued an invitation")
    LINK_REVOKED = "link_revoked", _("Revoked a link")
    JOINED = "joined", _("Joined")
    RESET_ISSUED = "reset_issued", _("Issued a password reset")
    RESET_USED = "reset_used", _("Password set through a reset link")
    PASSWORD_CHANGED = "password_changed", _("Changed the password")
    TWO_FACTOR_CHANGED = "two_factor_changed", _("Changed two-factor codes")
    ARCHIVE_CODE_MADE = "archive_code_made", _("Made an archive code")
    ARCHIVE_REOPENED = "archive_reopened", _("Reopened the archive")
    DEPUTY_NAMED = "deputy_named", _("Changed the deputy")
    SSO_CHANGED = "sso_changed", _("Connected or disconnected single sign-on")
    TOKEN_ISSUED = "token_issued", _("Made an API token")
    TOKEN_REVOKED = "token_revoked", _("Revoked an API token")
    ROLES_CHANGED = "roles_changed", _("Changed roles")
    DEACTIVATED = "deactivated", _("Deactivated an account")
    REACTIVATED = "reactivated", _("Reactivated an account")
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
    SHARED = "shared", _("Shared an episode")
    SHARING_ENDED = "sharing_ended", _("Ended the sharing of an episode")
    STANDING_SHARE = "standing_share", _("Changed the standing choice of sharing")
    MEMBER_ADDED = "member_added", _("Added a member to a team")
    MEMBER_REMOVED = "member_removed", _("Removed a member from a team")
    WALL_STARTED = "wall_started", _("Started a wall screen")
    REASSIGNED = "reassigned", _("Reassigned patients")
    JOINED_STUDY = "joined_study", _("Began to take part in a study")
    LEFT_STUDY = "left_study", _("Stopped taking part in a study")
    UPLOADED = "uploaded", _("Uploaded")
    COHORT_STORED = "cohort_stored", _("Stored a cohort")
    PUBLISHED = "published", _("Published")


def record(request_or_user: HttpRequest | User | None, action: Action, subject: str = "") -> None:
    actor = request_or_user.user if isinstance(request_or_user, HttpRequest) else request_or_user
    AuditEntry.objects.create(actor_id=actor.pk if actor else None, action=action, subject=subject)


def label_of(entry: AuditEntry) -> str:
    return str(Action(entry.action).label) if entry.action in Action.values else entry.action
