"""What other pages show of the calibration."""

from typing import Any

from django import template
from django.http import HttpRequest

from accounts.roles import Role, has_role
from knowledge import versions
from knowledge.calibration import first_setting
from knowledge.calibration.models import Proposal, Watch
from knowledge.calibration.wording import proposal_words
from knowledge.editing import drafts
from knowledge.editing.models import Draft

register = template.Library()


@register.inclusion_tag("calibration/_notice.html")
def calibration_notice(request: HttpRequest) -> dict[str, Any]:
    """Return the context of the banner that tells a knowledge admin of an alarm, or asks for the setting."""
    user, match = getattr(request, "user", None), getattr(request, "resolver_match", None)
    if not (user and match and has_role(user, Role.KNOWLEDGE_ADMIN)) or match.namespace == "calibration":
        return {}
    watches = Watch.objects.filter(alarm=True, foreign=False, version=versions.live_number())
    alarms = list(watches.order_by("-source").values_list("cohort__name", "result"))
    trusted = [cohort for cohort, result in alarms if not result["doubt"]]
    return {
        "unanswered": first_setting.unanswered(),
        "alarm": bool(trusted),
        "doubt": bool(alarms),
        # Nobody has said that an uploaded cohort is this site's, so it is called by its name.
        "cohort": trusted[0] if trusted else alarms and alarms[0][0],
    }


@register.inclusion_tag("calibration/_proposal.html")
def calibration_proposal(draft: Draft) -> dict[str, Any]:
    """Return the figures behind a proposed prior, as long as the draft still has that prior."""
    proposal = Proposal.objects.filter(draft=draft).first()
    if proposal is None or drafts.base_of(draft).prior_for().prevalence != proposal.result["prevalence"]:
        return {}
    return {"proposal": proposal_words(proposal.result)}
