"""Creating a team and changing its members. Only its own physicians do; account managers have no part in it."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.errors import Refused
from diagnosis.records.models import Membership, Team
from diagnosis.records.sharing.shares import colleagues_of, stop_sharing_with, teams_of
from diagnosis.records.texts import checked


def own_team(member: User, pk: UUID) -> Team:
    return get_object_or_404(teams_of(member), pk=pk)


def members_of(team: Team) -> QuerySet[Membership]:
    return team.memberships.filter(removed_at=None).select_related("member", "added_by")


@transaction.atomic
def found_team(founder: User, name: str) -> Team:
    """Create a team with its founder as a member. If they have one of that name, as after a second click, return it."""
    User.objects.select_for_update(no_key=True).get(pk=founder.pk)
    name = checked(name, 60, "name")
    if team := teams_of(founder).filter(name=name).first():
        return team
    team = Team.objects.create(name=name)
    _admit(founder, team, founder)
    return team


@transaction.atomic
def add_member(by: User, team: Team, colleague: User) -> None:
    _lock(by, team)
    if not colleagues_of(by).contains(colleague):
        raise Refused(_("Choose an active physician other than yourself."), "colleague")
    if not members_of(team).filter(member=colleague).exists():
        _admit(by, team, colleague)


@transaction.atomic
def remove_member(by: User, team: Team, member: User) -> None:
    """The team loses sight of this member's own patients too, since the member can no longer see who is in it."""
    _lock(by, team)
    if members_of(team).filter(member=member).update(removed_by=by, removed_at=timezone.now()):
        record(by, Action.MEMBER_REMOVED, f"{member.reference} {team.reference}")
        stop_sharing_with(member, team, by=by)


def _admit(by: User, team: Team, member: User) -> None:
    Membership.objects.create(team=team, member=member, added_by=by)
    record(by, Action.MEMBER_ADDED, f"{member.reference} {team.reference}")


def _lock(member: User, team: Team) -> None:
    """Changes take turns, so nobody adds a member after being removed."""
    get_object_or_404(Team.objects.select_for_update(no_key=True), pk=team.pk)
    own_team(member, team.pk)
