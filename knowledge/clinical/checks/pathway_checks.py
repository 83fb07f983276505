"""The checks of the stages and the laws, in words."""

from collections.abc import Iterator

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice_text import advice_with_test
from knowledge.clinical.checks.clinical_sense import Check
from knowledge.clinical.checks.law_breaches import Trial
from knowledge.clinical.checks.law_search import Breaches, priors_of, search_draft
from knowledge.clinical.checks.stage_conflicts import StageConflict, stage_conflicts
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes


def pathway_checks(knowledge: Knowledge) -> Iterator[Check]:
    yield from stage_checks(knowledge)
    yield from map(law_check, knowledge.derived(search_draft))


def stage_checks(knowledge: Knowledge) -> Iterator[Check]:
    """Yield the checks that each guard's stage is confirmed, and that no two guards of a stage conflict."""
    unconfirmed = [guard for guard in knowledge.base.guards if guard.unconfirmed]
    guards = " ".join(in_quotes(guard.text) for guard in unconfirmed)
    request = _("Confirm under Guards the stage that the upgrade chose for: %(guards)s") % {"guards": guards}
    detail = request if unconfirmed else ""
    faults = {(guard.name, guard.stage): 1.0 for guard in unconfirmed}
    yield Check("stages_confirmed", _("Each guard's stage is confirmed."), not unconfirmed, detail, faults)
    # The result of the search is kept, since the check is worded once for each language.
    ties = knowledge.derived(stage_conflicts)
    conflicts = " ".join(map(_conflict_text, ties[:3]))
    text = _("No two guards of a stage set different advice, unless the stage says which wins.")
    yield Check("stages", text, not conflicts, conflicts, {repr(tie.guards): 1.0 for tie in ties})


def law_check(found: Breaches) -> Check:
    facts = {"count": found.count, "total": found.total}
    if found.smallest:
        detail = _("%(count)d of %(total)d seeded patients break it.") % facts + f" {describe(found.smallest)}"
    else:
        detail = _("None of %(total)d seeded patients breaks it, in any setting.") % facts
    return Check(f"law:{found.law.name}", f"{found.law.label}. {found.law.text}", not found.count, detail)


def describe(patient: Trial) -> str:
    """Return the findings, the terms and the advice of a trial's first patient."""
    base, verdict = patient.knowledge.base, patient.advice.verdict(0)
    readings = patient.cases.readings(base.catalogue, 0).values()
    facts = {
        "findings": "; ".join(f"{each.finding.label}: {each.shown}" for each in readings) or _("no other findings"),
        "prior": next(prior.label for prior in priors_of(base) if prior.prevalence == patient.priors[0]),
        "advice": advice_with_test(verdict.action, verdict.test),
    }
    sentences = [_("The smallest: %(findings)s. With the prior %(prior)s, the advice is: %(advice)s.") % facts]
    if patient.unavailable:
        labels = ", ".join(base.test(name).label for name in patient.unavailable)
        sentences.append(_("Not available now: %(tests)s.") % {"tests": labels})
    return " ".join(sentences)


def _conflict_text(conflict: StageConflict) -> str:
    first, second = (in_quotes(guard.text) for guard in conflict.guards)
    findings = "; ".join(f"{cell.finding.label}: {cell.label_up_to(cell)}" for cell in conflict.patient)
    findings = findings or _("no other findings")
    facts = {"stage": conflict.stage.label, "first": first, "second": second, "findings": findings}
    return _("In the stage “%(stage)s”, both %(first)s and %(second)s apply to: %(findings)s.") % facts
