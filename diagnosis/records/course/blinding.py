"""Which entries a study blinds. An episode in a study waits for the physician's own estimate and decision."""

from django.dispatch import Signal
from django.utils.translation import gettext as _

from accounts.models import User
from diagnosis.calculator.blinding import is_blinded
from diagnosis.records.course.entries import PatientRecord
from diagnosis.records.course.targets import Target, episode_of
from diagnosis.records.errors import Refused
from diagnosis.records.labels import action_labels
from diagnosis.records.models import Episode, Examination
from knowledge.base.catalogue import Catalogue

episode_opened = Signal()
"""Sent with `episode` before the first entry of a physician who takes part is advised. The study enrols it."""

estimate_given = Signal()
"""Sent with `examination`, once it is saved with the estimate and the decision that its episode waited for."""


def hides_advice(reader: User, target: Target) -> bool:
    episode = episode_of(target)
    return episode.blinded if episode else is_blinded(reader)


def asks_for_estimate(reader: User, target: Target) -> bool:
    episode = episode_of(target)
    return episode.awaits_estimate if episode else is_blinded(reader)


def check_own_view(entry: Examination, record: PatientRecord, catalogue: Catalogue) -> None:
    """Refuse an estimate and a decision that a study could not use. A correction takes over those of its original."""
    if (original := entry.supersedes) and original.own_decision:
        is_kept = entry.estimate is not None and round(entry.estimate, 8) == round(original.estimate or 0, 8)
        if not is_kept or entry.own_decision not in ("", original.own_decision):
            raise Refused(_("An estimate and a decision for a study cannot be changed."), "estimate")
        entry.estimate, entry.own_decision = original.estimate, original.own_decision
    elif entry.own_decision:
        if entry.own_decision not in action_labels(catalogue):
            raise Refused(_("Choose one of the listed actions."), "decision")
        if entry.estimate is None:
            raise Refused(_("Give your estimate with your decision, or leave both for later."), "estimate")
        # Lexmed is judged on this entry's findings, so the physician must not know of later ones.
        if record.with_entry(entry).course_of(entry.episode_id)[-1] is not entry:
            raise Refused(_("Give your estimate and decision with the episode's latest examination."), "decision")


def blind(entry: Examination, episode: Episode) -> bool:
    """Settle whether the entry's advice is hidden. Return whether the entry ends its episode's wait for an estimate."""
    ends_wait = episode.awaits_estimate and bool(entry.own_decision)
    if ends_wait:
        episode.awaits_estimate = False
        episode.save(update_fields=["awaits_estimate"])
    elif episode.awaits_estimate and entry.estimate is not None:
        raise Refused(_("Give your decision with your estimate, or leave both for later."), "decision")
    entry.blinded = episode.blinded
    return ends_wait
