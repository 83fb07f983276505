"""Hides the advice from physicians who take part in a study. Only the alarms remain.

A saved examination stores the advice as it was shown, so no list, export or later page has anything to hide.
"""

from dataclasses import replace

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.lockout import users_of_browser
from accounts.models import User
from knowledge.clinical.advice import Advice
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.pathway.verdicts import Caution, Verdict

AT_ONCE = ("urgent_review", "emergency_operation")
"""The actions that raise an alarm on the board, whether a guard or the costs led to them."""


def is_blinded(user: AbstractBaseUser | AnonymousUser) -> bool:
    """Return whether the person takes part in a study that is recruiting now. This needs no query."""
    if not (isinstance(user, User) and user.blinded_from and user.blinded_until):
        return False
    return user.blinded_from <= timezone.now() < user.blinded_until


def any_is_blinded(users: QuerySet[User]) -> bool:
    now = timezone.now()
    return users.filter(blinded_from__lte=now, blinded_until__gt=now).exists()


def reader_is_blinded(request: HttpRequest) -> bool:
    """Return whether a page must hide the advice from whoever asks for it.

    A physician whose sign-in has expired would otherwise see the advice first, and sign in to give the estimate after
    it. So a signed-out browser is blinded if somebody who takes part has signed in with it before.
    """
    if request.user.is_authenticated:
        return is_blinded(request.user)
    return any_is_blinded(users_of_browser(request))


def gated(briefing: Briefing, *, blinded: bool) -> Briefing:
    """Return the briefing as its reader may see it: whole, or if blinded only its alarms."""
    if not blinded:
        return briefing
    return Briefing(gated_advice(briefing.advice, blinded=True), briefing.matrix_label)


def gated_advice(advice: Advice, *, blinded: bool) -> Advice:
    """Return the advice as its reader may see it: whole, or if blinded only its alarms."""
    if not blinded:
        return advice
    # The advice and its verdict are built anew, so that a field which is added to either later stays hidden too.
    return Advice(
        probabilities={},
        appendicitis=None,
        expected_costs={},
        catalogue=advice.catalogue,
        readings=advice.readings,
        verdict=_alarms_in(advice),
        test_costs=(),
        costs=advice.costs,
        prior=advice.prior,
        unavailable=advice.unavailable,
        version=advice.version,
    )


def _alarms_in(advice: Advice) -> Verdict:
    verdict, notice = advice.verdict, Caution("study", _("The study hides the advice, but never an alarm."))
    cautions = (*(caution for caution in verdict.cautions if caution.urgent), notice)
    alarms = Verdict(None, None, cautions, figure=False, overriding=False)
    if verdict.overriding or advice.recommendation in AT_ONCE:
        return replace(alarms, action=verdict.action, test=verdict.test, treatment=verdict.treatment, overriding=True)
    return alarms
