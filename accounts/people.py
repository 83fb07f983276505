"""What an account manager does to accounts and to the site's policy."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import Link, Policy, User
from accounts.roles import Role


def set_roles(by: User, user: User, roles: Collection[str]) -> None:
    with _keeping_a_manager():
        write_roles(by, user, roles)


@transaction.atomic
def write_roles(by: User, user: User, roles: Collection[str]) -> None:
    """Set the roles, even if that leaves the site without an account manager. `set_roles` prevents that."""
    User.objects.filter(pk=user.pk).update(**{f"is_{role}": role in roles for role in Role})
    if Role.ACCOUNT_MANAGER not in roles:
        Link.objects.filter(issued_by=user).delete()
    record(by, Action.ROLES_CHANGED, " ".join([user.reference, *roles]))


def deactivate(by: User, user: User) -> None:
    """Ends the person's sign-ins, and voids the links made for or by them. Their records stay."""
    with _keeping_a_manager():
        User.objects.filter(pk=user.pk).update(is_active=False, deactivations=F("deactivations") + 1)
        Link.objects.filter(Q(user=user) | Q(issued_by=user)).delete()
        record(by, Action.DEACTIVATED, user.reference)


@transaction.atomic
def reactivate(by: User, user: User) -> None:
    User.objects.filter(pk=user.pk).update(is_active=True)
    record(by, Action.REACTIVATED, user.reference)


@transaction.atomic
def set_policy(by: User, policy: Policy) -> None:
    policy.save()
    choices = ("require_two_factor", "calculator_needs_sign_in", "idle_minutes")
    record(by, Action.CHANGED, " ".join(["policy", *(f"{name}={getattr(policy, name)}" for name in choices)]))


@contextmanager
def _keeping_a_manager() -> Iterator[None]:
    """Run the block in a transaction, and undo it with a ValidationError if no account manager is left."""
    managers = User.objects.filter(is_active=True, is_account_manager=True)
    with transaction.atomic():
        # Locked, so that two managers cannot remove each other at the same moment.
        list(managers.order_by("pk").select_for_update())
        yield
        if not managers.exists():
            raise ValidationError(_("This is the last account manager. Give someone else that role first."))
