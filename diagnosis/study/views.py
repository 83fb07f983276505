from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.policy import current_policy
from accounts.signed_in import user_of
from diagnosis.records.errors import Refused
from diagnosis.records.views import form_methods, physicians_only
from diagnosis.review.report import ENOUGH
from diagnosis.review.views import reviewers_only
from diagnosis.study import conduct, enrolment, words
from diagnosis.study.export import HEADER, exported
from diagnosis.study.flow import Flow, flow_of
from diagnosis.study.forms import ProtocolForm
from diagnosis.study.models import Phase, Study
from diagnosis.study.report import Report
from knowledge import versions
from knowledge.tables.writing import CONTENT_TYPES, table_bytes

MOST_LISTED = 50


@reviewers_only
@form_methods
def home(request: HttpRequest) -> HttpResponse:
    """List the studies and offer a new one. Its protocol and sample size are shown for confirmation before it opens."""
    knowledge = versions.live()
    form = ProtocolForm(request.POST or None, knowledge)
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and "open" in request.POST:
        try:
            conduct.open_study(user_of(request), study := form.study)
            return redirect(study)
        except Refused as error:
            form.refuse(error)
            form.resend_with("version", knowledge.version)
    elif form.is_valid() and "change" not in request.POST:
        form.cleaned_data["version"] = int(knowledge.version)
        form.resend_with("version", knowledge.version)
        return render(request, "study/confirm.html", {"form": form, **_protocol(form.study)})
    context |= {"studies": Study.objects.all(), "running": Study.objects.not_over().exists()}
    return render(request, "study/home.html", context)


@reviewers_only
@form_methods
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    if request.method == "POST":
        if "stop" in request.POST:
            conduct.stop_recruiting(user_of(request), study)
        elif "close" in request.POST:
            conduct.close(user_of(request), study)
        return redirect(study)
    record(request, Action.VIEWED, str(study))
    flow = flow_of(study)
    context = {**_protocol(study), "flow": flow, "enough": ENOUGH, "arms": [flow.total]}
    if study.phase == Phase.CLOSED:
        context["arms"] = flow.arms
    if report := _report(study, flow):
        context |= {
            "tables": words.worded(report.tables()),
            "charts": mark_safe(words.charts(report)),
            "ill": int(report.ill.sum()),
            "well": int((~report.ill).sum()),
            "alarmed": sum(each.alarmed for each in flow.analysed),
            "without_figure": len(flow.verified) - len(flow.analysed),
        }
    return render(request, "study/study.html", context)


@reviewers_only
@require_GET
def export(request: HttpRequest, pk: UUID, kind: str) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    if kind not in CONTENT_TYPES:
        raise Http404
    if study.phase != Phase.CLOSED:
        return redirect(study)
    record(request, Action.EXPORTED, str(study))
    flow = flow_of(study)
    report = _report(study, flow)
    content = table_bytes(kind, HEADER, exported(study, flow, report.tables() if report else {}))
    disposition = f'attachment; filename="lexmed-study.{kind}"'
    return HttpResponse(content, CONTENT_TYPES[kind], headers={"Content-Disposition": disposition})


@physicians_only
@form_methods
def take_part(request: HttpRequest) -> HttpResponse:
    user, study = user_of(request), Study.objects.not_over().first()
    if request.method == "POST":
        try:
            if "leave" in request.POST:
                conduct.leave(user)
            # The button names its study, so that nobody agrees to another one than they have read about.
            elif study and request.POST.get("join") == str(study.pk):
                conduct.take_part(user, study)
            else:
                raise Refused(_("This study has stopped recruiting."))
        except Refused as error:
            messages.warning(request, str(error))
        return redirect("study:take_part")
    listed = list(enrolment.awaiting_estimate(user).select_related("patient")[:MOST_LISTED])
    if listed:
        record(request, Action.VIEWED, "archive")
    context = {"takes_part": conduct.takes_part(user), "waiting": listed, **(_protocol(study) if study else {})}
    return render(request, "study/take_part.html", context)


def _report(study: Study, flow: Flow) -> Report | None:
    """Return the report once the study has closed with enough patients.

    Interim figures would sway the physicians, and the difference between two of them could reveal a single patient.
    """
    return Report(study, flow.verified) if study.phase == Phase.CLOSED and len(flow.analysed) >= ENOUGH else None


def _protocol(study: Study) -> dict[str, Any]:
    """Return the context of `study/_protocol.html` and `study/_open_calculator.html`."""
    base = versions.load(study.version_id).base
    return {
        "study": study,
        "prior": base.prior_for(study.setting or None).label,
        "matrix": base.cost_matrix(None).label,
        "calculator_is_open": not current_policy().calculator_needs_sign_in,
    }
