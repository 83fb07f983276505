"""Sharing an episode with colleagues and teams. Only its owner does."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.errors import Refused
from diagnosis.records.models import Care, Episode, Patient, Share, StandingShare, Status, Team
from diagnosis.records.ownership import lock_patient, memberships_of, running_shares

AFTER_THE_OUTCOME = timedelta(days=7)

Party = User | Team


def colleagues_of(user: User) -> QuerySet[User]:
    physicians = User.objects.filter(is_active=True, is_physician=True, sealed_at=None)
    return physicians.exclude(pk=user.pk).order_by("username")


def teams_of(user: User) -> QuerySet[Team]:
    return Team.objects.filter(pk__in=memberships_of(user).values("team")).order_by("name", "pk")


def shares_of(episode: Episode) -> QuerySet[Share]:
    return running_shares().filter(episode=episode).select_related("colleague", "team").order_by("pk")


def standing_parties(physician: User) -> list[Party]:
    standing = StandingShare.objects.filter(physician=physician).select_related("colleague", "team")
    return [each.party for each in standing]


@transaction.atomic
def share_episode(owner: User, episode: Episode, parties: Collection[Party]) -> None:
    """Share it with these, and with nobody else."""
    lock_patient(owner, episode.patient_id)
    episode, shares = Episode.objects.get(pk=episode.pk), list(shares_of(episode))
    _check(owner, set(parties) - {share.party for share in shares})
    end(owner, Share.objects.filter(pk__in=[share.pk for share in shares if share.party not in parties]))
    _add(owner, episode, parties)


@transaction.atomic
def set_standing_shares(owner: User, parties: Collection[Party]) -> None:
    """Whoever is added gets the patients who are in care now too. Whoever is dropped loses all the owner's episodes."""
    User.objects.select_for_update(no_key=True).get(pk=owner.pk)
    before = set(standing_parties(owner))
    added, dropped = set(parties) - before, before - set(parties)
    _check(owner, added)
    for party in dropped:
        stop_sharing_with(owner, party, by=owner)
    StandingShare.objects.bulk_create(StandingShare(physician=owner, **_field(party)) for party in added)
    in_care = Care.objects.filter(episode__owner=owner).values("episode__patient")
    locked = list(Patient.objects.select_for_update().filter(pk__in=in_care, owner=owner).order_by("pk"))
    for episode in Episode.objects.filter(patient__in=locked, care__isnull=False):
        _add(owner, episode, added)
    if added or dropped:
        record(owner, Action.STANDING_SHARE)


def share_as_usual(owner: User, episode: Episode) -> None:
    """Apply the standing choice to an episode that is new, or new to this owner. The patient must be locked."""
    _add(owner, episode, standing_parties(owner))


def stop_sharing_with(owner: User, party: Party, *, by: User) -> None:
    StandingShare.objects.filter(physician=owner, **_field(party)).delete()
    end(by, Share.objects.filter(episode__owner=owner, **_field(party)))


def end(by: User | None, shares: QuerySet[Share]) -> None:
    for share in shares.select_related("episode__patient", "colleague", "team"):
        share.delete()
        record(by, Action.SHARING_ENDED, f"{share.episode.patient} → {share.party.reference}")


def schedule_end(episode: Episode, *, in_care: bool) -> None:
    """Start the last days of sharing once the episode is over, and call them off if it turns out not to be."""
    shares = running_shares().filter(episode=episode)
    if in_care or episode.status == Status.OPEN:
        shares.exclude(ends_at=None).update(ends_at=None)
    else:
        shares.filter(ends_at=None).update(ends_at=timezone.now() + AFTER_THE_OUTCOME)


def purge_expired() -> None:
    """Delete the expired shares and note that in the audit log. They stopped giving access when they expired."""
    if (expired := Share.objects.filter(ends_at__lte=timezone.now())).exists():
        with transaction.atomic():
            end(None, expired)


def _add(owner: User, episode: Episode, parties: Collection[Party]) -> None:
    if parties:
        for party in set(parties) - {share.party for share in shares_of(episode)}:
            Share.objects.create(episode=episode, **_field(party))
            record(owner, Action.SHARED, f"{episode.patient} → {party.reference}")
        schedule_end(episode, in_care=Care.objects.filter(episode=episode).exists())


def _check(owner: User, parties: set[Party]) -> None:
    # Anybody can found a team under any name, so only one whose members the owner can see is safe to choose.
    if parties - {*colleagues_of(owner), *teams_of(owner)}:
        raise Refused(_("Choose among active physicians and your own teams."))


def _field(party: Party) -> dict[str, Party]:
    return {"team" if isinstance(party, Team) else "colleague": party}
