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
    user, match = getattr(request, "user", None), getattr(request, "resolver_match", None)
    if not (user and match and has_role(user, Role.KNOWLEDGE_ADMIN)) or match.namespace == "calibration":
        return {}
    watches = Watch.objects.filter(foreign=False, version=versions.live_number())
    alarms = [watch.result["doubt"] for watch in watches if watch.alarm]
    return {"unanswered": first_setting.unanswered(), "alarm": "" in alarms, "doubt": bool(alarms)}


@register.inclusion_tag("calibration/_proposal.html")
def calibration_proposal(draft: Draft) -> dict[str, Any]:
    proposal = Proposal.objects.filter(draft=draft).first()
    if proposal is None or drafts.base_of(draft).prior_for().prevalence != proposal.result["prevalence"]:
        return {}
    return {"proposal": proposal_words(proposal.result)}
