"""Opening a study, taking part in it and ending it."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.errors import Refused
from diagnosis.study.models import Phase, Study
from knowledge import versions
from knowledge.models import Version


@transaction.atomic
def open_study(reviewer: User, study: Study) -> None:
    """Save the protocol. It names the version that its author was shown, which must still be the live one."""
    # There may be no study to lock yet, so a lock on the first version keeps two reviewers from each opening one.
    Version.objects.select_for_update(no_key=True).filter(number=1).values_list("pk").first()
    if Study.objects.not_over().exists():
        raise Refused(_("Another study is open. Only one can recruit at a time."))
    if study.version_id != versions.live_number():
        raise Refused(_("New knowledge was published meanwhile. Check the protocol again."))
    study.opened_by = reviewer
    study.save(force_insert=True)
    record(reviewer, Action.SAVED, str(study))


@transaction.atomic
def take_part(physician: User, study: Study) -> None:
    # Saving an examination locks the physician and then the study. The same order here avoids a deadlock.
    _blind(physician, study)
    if not Study.objects.select_for_update().not_over().filter(pk=study.pk).first():
        raise Refused(_("This study has stopped recruiting."))
    record(physician, Action.JOINED_STUDY, str(study))


@transaction.atomic
def leave(physician: User) -> None:
    """End the physician's participation. Their enrolled episodes stay in the study, and stay blinded."""
    _blind(physician, None)
    record(physician, Action.LEFT_STUDY)


def takes_part(physician: User) -> bool:
    """Return whether the physician has joined a study that is recruiting or has yet to start."""
    return physician.blinded_until is not None and physician.blinded_until > timezone.now()


def stop_recruiting(reviewer: User, study: Study) -> None:
    now = timezone.now()
    with transaction.atomic():
        if not Study.objects.not_over().filter(pk=study.pk).update(stopped_at=now):
            return
        # With nobody enrolled there is nobody to follow up.
        Study.objects.filter(pk=study.pk, enrolled=0).update(closed_at=now)
        record(reviewer, Action.CHANGED, str(study))
    # Inside the transaction this would lock the physicians after the study, and could deadlock with their saves.
    User.objects.filter(blinded_from=study.starts_at).update(blinded_from=None, blinded_until=None)


@transaction.atomic
def close(reviewer: User, study: Study) -> None:
    """End the follow-up before its planned day."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.phase == Phase.FOLLOW_UP:
        study.closed_at = timezone.now()
        study.save(update_fields=["closed_at"])
        record(reviewer, Action.CHANGED, str(study))


def _blind(physician: User, study: Study | None) -> None:
    """Copy the study's period to the account, where each page can read it without a query. None clears it."""
    physician.blinded_from, physician.blinded_until = (study.starts_at, study.ends_at) if study else (None, None)
    physician.save(update_fields=["blinded_from", "blinded_until"])
