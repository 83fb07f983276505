import hashlib
import json
from pathlib import Path
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.review import analyses
from diagnosis.review.evaluation import notes_in
from diagnosis.review.models import Analysis
from diagnosis.review.views import reviewers_only
from diagnosis.review.views.results import earlier, own_analyses, unanswered
from knowledge import versions
from knowledge.appendicitis.mappings import shipped_mappings
from knowledge.evaluation import Report, pages

MAX_MIB = 100


class EvaluationForm(forms.Form):
    table = forms.FileField(
        label=gettext_lazy("A table with outcomes (optional)"),
        help_text=gettext_lazy(
            "CSV, TSV, xlsx, xls or ods. Without one, the released cases are evaluated. It is not kept."
        ),
        required=False,
    )
    mapping = forms.ChoiceField(
        label=gettext_lazy("Its layout"),
        choices=lambda: [("", _("columns named after the findings")), *((name, name) for name in shipped_mappings())],
        required=False,
    )
    repeats = forms.IntegerField(
        label=gettext_lazy("Repeats of the five-fold cross-validation"), min_value=1, max_value=10, initial=1
    )
    no_ultrasound = forms.BooleanField(label=gettext_lazy("Leave the ultrasound out"), required=False)

    def clean_table(self) -> UploadedFile | None:
        file: UploadedFile | None = self.cleaned_data["table"]
        if file and (file.size or 0) > MAX_MIB * 2**20:
            problem = _("The page takes up to %(limit)d MiB. Use `lexmed evaluate` for a larger table.")
            raise forms.ValidationError(problem % {"limit": MAX_MIB})
        return file


@reviewers_only
@require_http_methods(["GET", "POST"])
def ask(request: HttpRequest) -> HttpResponse:
    form = (
        EvaluationForm(request.POST, request.FILES)
        if request.method == "POST"
        else EvaluationForm(initial=request.GET.dict())
    )
    if not form.is_valid():
        context = {"form": form, "earlier": earlier(request, Analysis.Kind.EVALUATION)}
        return render(request, "review/evaluation.html", context)
    chosen, file = form.cleaned_data, form.cleaned_data["table"]
    content = file.read() if file else None
    ultrasound = versions.live().catalogue.in_section("ultrasound")
    question = {
        "file": file.name if file else "",
        "digest": hashlib.sha256(content).hexdigest() if content else "",
        "mapping": chosen["mapping"],
        "repeats": chosen["repeats"],
        "without": [finding.name for finding in ultrasound if chosen["no_ultrasound"]],
    }
    analysis = analyses.ask(user_of(request), Analysis.Kind.EVALUATION, question, of_archive=not file, table=content)
    return redirect("review:evaluation_result", analysis.pk)


@reviewers_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(own_analyses(request, kind=Analysis.Kind.EVALUATION), pk=pk)
    if not analysis.result:
        return unanswered(request, analysis)
    result = json.loads(analysis.result)
    body = mark_safe(pages.body(Report.from_json(result["report"])))  # `pages.body` escapes every text.
    context = {
        "analysis": analysis,
        "subject": _subject(analysis),
        "notes": notes_in(result),
        "body": body,
        "version": result["report"]["version"],
    }
    return render(request, "review/evaluation_result.html", context)


@reviewers_only
@require_GET
def export(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(own_analyses(request, kind=Analysis.Kind.EVALUATION), pk=pk)
    if not analysis.result:
        return redirect("review:evaluation_result", pk)
    record(request, Action.EXPORTED, str(analysis))
    style, script = (Path(str(finders.find(f"{k}/evaluation.{k}"))).read_text("utf-8") for k in ("css", "js"))
    result = json.loads(analysis.result)
    page = pages.document(Report.from_json(result["report"]), _subject(analysis), style, script, notes_in(result))
    headers = {"Content-Disposition": 'attachment; filename="lexmed-evaluation.html"'}
    return HttpResponse(page, headers=headers)


def _subject(analysis: Analysis) -> str:
    if not analysis.of_archive:
        return str(analysis.question["file"])
    return _("the demo's synthetic cases") if settings.LEXMED_DEMO else _("the released cases")
