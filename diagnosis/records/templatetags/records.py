from collections import defaultdict
from typing import Any

from django import template
from django.conf import settings
from django.shortcuts import resolve_url
from django.template.context import RequestContext
from django.utils.html import format_html

from accounts.models import User
from accounts.roles import Role, has_role
from accounts.signed_in import user_of
from diagnosis.calculator.blinding import is_blinded
from diagnosis.records.course.amendments import advice_differs
from diagnosis.records.findings import Stored, advice_of, catalogue_of, readings_under
from diagnosis.records.forms import SaveForm
from diagnosis.records.labels import action_labels, result_label, time_label
from diagnosis.records.lookup import search
from diagnosis.records.models import Episode, Examination, OutcomeReport, Patient, Share
from diagnosis.records.privacy import unsaved
from diagnosis.records.sharing import handover
from diagnosis.records.sharing.shares import shares_of
from knowledge import versions
from knowledge.wording import cost, percent_or_dash

register = template.Library()
register.filter("probability", percent_or_dash)
register.filter("cost", cost)
register.filter("moment", time_label)


@register.filter
def recommendation(examination: Examination) -> str:
    return advice_of(examination)


@register.filter
def advice_changed(examination: Examination) -> bool:
    return advice_differs(examination, examination.present)


@register.filter
def action(examination: Examination, name: str) -> str:
    return action_labels(catalogue_of(examination)).get(name, name)


@register.filter
def outcome(record: Episode | OutcomeReport) -> str:
    latest = record.latest if isinstance(record, Episode) else None
    return result_label(catalogue_of(latest) if latest else versions.live().catalogue, record.status, record.outcome)


@register.filter
def age_and_sex(findings: Stored, examination: Examination) -> str:
    stored = {name: text for name in ("age", "sex") if (text := findings.get(name))}
    return ", ".join(reading.shown for reading in readings_under(catalogue_of(examination), stored).values())


@register.simple_tag(takes_context=True)
def stamp(context: RequestContext, patient: Patient | None = None) -> str:
    value = unsaved.stamp_for(context.request, patient or None)
    return format_html('<input type="hidden" name="{}" value="{}">', unsaved.STAMP, value)


@register.simple_tag(takes_context=True)
def new_patient_form(context: RequestContext) -> SaveForm | None:
    """For the plain calculator, whose view knows nothing of the archive. None for whoever cannot save."""
    if not has_role(context.request.user, Role.PHYSICIAN):
        return None
    study = versions.live().catalogue if is_blinded(context.request.user) else None
    form = SaveForm(unsaved.sent(context.request), new_patient=True, study=study)
    if launched := context.get("launched"):
        form.initial.update(launched.fields)
    return form


@register.inclusion_tag("records/_tabs.html", takes_context=True)
def archive_tabs(context: RequestContext) -> dict[str, Any]:
    due, match = search.number_due(user_of(context.request)), context.request.resolver_match
    return {
        "user": context.request.user,
        "here": match and match.url_name,
        "due": f"{search.COUNTED_UP_TO}+" if due > search.COUNTED_UP_TO else due,
    }


@register.inclusion_tag("records/sharing/_offers.html", takes_context=True)
def offers(context: RequestContext) -> dict[str, Any]:
    """There is one notice for each colleague, however many patients change hands."""
    user = user_of(context.request)
    received: dict[User, list[Patient]] = defaultdict(list)
    made: dict[tuple[User, bool], list[Patient]] = defaultdict(list)
    for offer in handover.offers_to(user):
        received[offer.patient.owner].append(offer.patient)
    for offer in handover.offers_by(user):
        made[offer.recipient, offer.declined].append(offer.patient)
    return {"received": list(received.items()), "made": [(*key, patients) for key, patients in made.items()]}


@register.simple_tag
def shared_with(episode: Episode) -> list[Share]:
    return list(shares_of(episode))


@register.simple_tag
def sign_in_url() -> str:
    return resolve_url(settings.LOGIN_URL)
