import json
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.review import analyses, rates, report
from diagnosis.review.forms import PeriodForm
from diagnosis.review.models import Analysis
from diagnosis.review.pathways import pathways_grid
from diagnosis.review.views import reviewers_only
from diagnosis.review.views.results import own_analyses, unanswered
from knowledge.evaluation.words import pathways_legend
from knowledge.tables.writing import CONTENT_TYPES, table_bytes


@reviewers_only
@require_GET
def count(request: HttpRequest) -> HttpResponse:
    """Start counting the report and go to its page. Each visit counts anew, so the figures are never out of date."""
    form = PeriodForm(request.GET)
    if not form.is_valid():
        return render(request, "review/report.html", {"form": form})
    return redirect("review:report_result", analyses.ask(user_of(request), Analysis.Kind.REPORT, form.cleaned_data).pk)


@reviewers_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(own_analyses(request, kind=Analysis.Kind.REPORT), pk=pk)
    if not analysis.result:
        return unanswered(request, analysis)
    result = rates.in_words(json.loads(analysis.result))
    counted = result.get("pathways")
    context = {
        "analysis": analysis,
        "form": PeriodForm(initial=analysis.question),
        "result": result,
        "enough": report.ENOUGH,
        "total": report.line(result["total"]),
        "groups": [
            (_("By quarter"), _("Quarter"), [report.line(tally) for tally in reversed(result["quarters"])]),
            (_("By physician"), _("Physician"), [report.line(tally) for tally in result["physicians"]]),
        ],
        "pathways": pathways_grid(counted) if counted and counted["cases"] >= report.ENOUGH else None,
        "pathways_legend": pathways_legend(),
        "crossings": [
            (_("Advice (rows) against action taken"), result["advice_action"]),
            (_("Advice (rows) against confirmed outcome"), result["advice_outcome"]),
            (_("Action taken (rows) against confirmed outcome"), result["action_outcome"]),
        ],
    }
    return render(request, "review/report.html", context)


@reviewers_only
@require_GET
def export(request: HttpRequest, pk: UUID, kind: str) -> HttpResponse:
    analysis = get_object_or_404(own_analyses(request, kind=Analysis.Kind.REPORT), pk=pk)
    if kind not in CONTENT_TYPES:
        raise Http404
    if not analysis.result:
        return redirect("review:report_result", pk)
    record(request, Action.EXPORTED, str(analysis))
    content = table_bytes(kind, *report.exported(json.loads(analysis.result)))
    disposition = f'attachment; filename="lexmed-report.{kind}"'
    return HttpResponse(content, CONTENT_TYPES[kind], headers={"Content-Disposition": disposition})
