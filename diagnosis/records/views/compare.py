"""An examination beside others: chosen ones, similar ones, and itself under today's knowledge."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.records.course.amendments import changes_in
from diagnosis.records.course.prefill import terms_under, unavailable_under
from diagnosis.records.course.snapshot import snapshot
from diagnosis.records.findings import base_of, left_out_by, readings_under
from diagnosis.records.forms import SearchForm
from diagnosis.records.lookup import comparison, recent_searches, search
from diagnosis.records.lookup.similar import SEARCHED, most_similar
from diagnosis.records.models import Examination
from diagnosis.records.ownership import own_examination, visible_examination
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions
from knowledge.clinical.briefing import brief
from knowledge.engine import ImpossibleEvidence

OFFERED_EPISODES = 10


@physicians_only
@form_methods
def side_by_side(request: HttpRequest) -> HttpResponse:
    try:
        ticked = list(dict.fromkeys(map(UUID, request.GET.getlist("e"))))
    except ValueError:
        raise Http404 from None
    chosen = [visible_examination(user_of(request), pk).present for pk in ticked[: comparison.MOST]]
    chosen.sort(key=lambda examination: (examination.examined_at, examination.saved_at))
    for patient in {examination.episode.patient for examination in chosen}:
        record(request, Action.VIEWED, str(patient))
    form = SearchForm(
        request.POST or {"query": recent_searches.recall(user_of(request), request.GET.get("search", ""))}
    )
    if request.method == "POST" and form.is_valid():
        key = recent_searches.remember(user_of(request), form.cleaned_data["query"])
        return redirect(f"{request.path}{_address(chosen)}&search={key}#add")
    sections = []
    if len(chosen) >= comparison.FEWEST:
        sections = [
            (_("Advice"), comparison.advice_rows([(base_of(e), e.advice) for e in chosen])),
            (_("What followed"), comparison.course_rows(chosen)),
            (_("Findings"), comparison.finding_rows(chosen)),
        ]
    context = {
        "columns": [(e, _address([other for other in chosen if other != e])) for e in chosen],
        "address": _address(chosen),
        "sections": sections,
        "too_many": len(ticked) > comparison.MOST,
        "form": form,
    }
    if len(chosen) < comparison.MOST:
        offered = _offered(request, form.cleaned_data["query"] if form.is_valid() else "")
        context |= {"can_add": True, "offered": [(e, _address([*chosen, e])) for e in offered if e not in chosen]}
    return render(request, "records/lookup/compare.html", context)


@physicians_only
@require_GET
def similar(request: HttpRequest, pk: UUID) -> HttpResponse:
    examination = own_examination(user_of(request), pk)
    if examination.episode.blinded:
        # The outcomes of like cases would amount to advice.
        messages.info(request, _("The study hides the advice, but never an alarm."))
        return redirect(examination)
    neighbours = most_similar(examination)
    for patient in {examination.episode.patient, *(neighbour.episode.patient for neighbour in neighbours)}:
        record(request, Action.VIEWED, str(patient))
    context = {
        "patient": examination.episode.patient,
        "examination": examination,
        "neighbours": neighbours,
        "searched": SEARCHED,
    }
    return render(request, "records/lookup/similar.html", context)


@physicians_only
@require_GET
def today(request: HttpRequest, pk: UUID) -> HttpResponse:
    examination, knowledge = visible_examination(user_of(request), pk), versions.live()
    record(request, Action.VIEWED, str(examination.episode.patient))
    terms, lacking = terms_under(knowledge.base, examination), unavailable_under(knowledge.base, examination)
    readings = readings_under(knowledge.catalogue, examination.present.findings)
    try:
        advice = snapshot(brief(knowledge, readings, *terms, unavailable=lacking), blinded=examination.episode.blinded)
    except ImpossibleEvidence:
        messages.warning(request, _("Today's rules exclude this combination of findings, so they give no advice."))
        return redirect(examination)
    changes = changes_in(examination)
    answers = [examination.advice, *([examination.present.advice] if changes else [])]
    context = {
        "patient": examination.episode.patient,
        "examination": examination,
        "changes": changes,
        "today": advice,
        "rows": comparison.advice_rows([*((base_of(examination), each) for each in answers), (knowledge.base, advice)]),
        "left_out": left_out_by(knowledge.catalogue, examination),
        "same_version": str(examination.version_id) == knowledge.version,
    }
    return render(request, "records/lookup/today.html", context)


def _offered(request: HttpRequest, query: str) -> list[Examination]:
    user = user_of(request)
    record(request, Action.VIEWED, "archive")
    episodes = search.selected(user, search.Selection(query), versions.live().catalogue)
    ids = list(episodes.values_list("pk", flat=True)[:OFFERED_EPISODES])
    examinations = Examination.objects.current().filter(episode__in=ids)
    return list(examinations.select_related("episode__patient", "amendment").defer("advice").order_by("-examined_at"))


def _address(examinations: list[Examination]) -> str:
    return "?" + "&".join(f"e={examination.pk}" for examination in examinations)
