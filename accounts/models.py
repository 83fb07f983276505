import hashlib
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.roles import Role, has_role


class UserManager(BaseUserManager["User"]):
    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(username=self.model.normalize_username(username).lower(), **fields)
        user.set_password(password)
        user.save(using=self._db)
        return user


class User(AbstractBaseUser):
    """A person holds roles and nothing else: there is no superuser, and no role opens another's patients."""

    username = models.CharField(_("User name"), max_length=60, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField(_("Name"), max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    is_physician = models.BooleanField(default=False)
    is_knowledge_admin = models.BooleanField(default=False)
    is_reviewer = models.BooleanField(default=False)
    is_account_manager = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)
    deactivations = models.PositiveIntegerField(default=0)
    sealed_at = models.DateTimeField(null=True, help_text="Since a reset that nothing shows to be the owner's own.")
    archive_code = models.CharField(max_length=64, blank=True, help_text="The hash of the code that lifts the seal.")
    deputy = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", help_text="Named by the owner.")
    blinded_from = models.DateTimeField(null=True, help_text="The person takes part in the study of this period.")
    blinded_until = models.DateTimeField(null=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    def __str__(self) -> str:
        # People choose their own names, so a name alone could pass for a colleague's in a hand-over.
        return f"{self.name} ({self.username})" if self.name else self.username

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    @property
    def manages_accounts(self) -> bool:
        return has_role(self, Role.ACCOUNT_MANAGER)

    @property
    def reference(self) -> str:
        """How the audit log names this account as the subject of an entry."""
        return f"account:{self.username}"

    def get_session_auth_hash(self) -> str:
        """Return the hash that sign-ins and API tokens must match to stay valid.

        It changes with the password and with each deactivation, so that reactivating revives no old sign-in. Unlike
        Django's, it does not depend on the secret key, so API tokens outlive a restore. It never leaves the database.
        """
        return hashlib.sha256(f"{self.password}:{self.deactivations}".encode()).hexdigest()


class Link(models.Model):
    """A one-time link: an invitation, or a password reset if it names a user. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=100, blank=True, help_text="Whom an invitation is meant for.")
    roles = models.JSONField(default=list)
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"link:{self.pk}"


class KnownBrowser(models.Model):
    """A browser in which the person has signed in. Its failed attempts are counted apart from everybody else's."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64, help_text="Of the browser's cookie.")
    last_used = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "digest"], name="browser_known_once")]

    def __str__(self) -> str:
        return f"browser:{self.pk}"


class Policy(models.Model):
    """The site's choices about signing in. There is at most one row."""

    require_two_factor = models.BooleanField(_("Everyone must use two-factor codes"), default=False)
    calculator_needs_sign_in = models.BooleanField(_("The calculator needs a sign-in too"), default=False)
    idle_minutes = models.PositiveSmallIntegerField(
        _("Minutes without activity until a sign-in expires"),
        default=30,
        validators=[MinValueValidator(5), MaxValueValidator(720)],
    )

    def __str__(self) -> str:
        return "policy"


class AuditEntry(models.Model):
    """One event in the audit log. Triggers in the database refuse to change or delete these rows."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40, db_index=True)
    subject = models.CharField(
        max_length=200, blank=True, db_index=True, help_text="An opaque reference, never patient data."
    )

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"
