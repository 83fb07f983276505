import json
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from accounts.signed_in import user_of
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review import analyses
from diagnosis.review.cases import cases_from, with_examinations
from diagnosis.review.forms import ReplayForm
from diagnosis.review.models import Analysis
from diagnosis.review.selection import PAGE_SIZE
from diagnosis.review.views import reviewers_only
from diagnosis.review.views.results import earlier, own_analyses, unanswered
from knowledge import versions
from knowledge.evaluation.comparison import advice_labels
from knowledge.wording import percent_or_dash


@reviewers_only
@require_http_methods(["GET", "POST"])
def ask(request: HttpRequest) -> HttpResponse:
    form = ReplayForm(request.POST if request.method == "POST" else None, versions.live())
    form.initial = request.GET.dict()
    if form.is_valid():
        analysis = analyses.ask(user_of(request), Analysis.Kind.REPLAY, {"sides": form.sides})
        return redirect("review:replay_result", analysis.pk)
    return render(request, "review/replay.html", {"form": form, "earlier": earlier(request, Analysis.Kind.REPLAY)})


@reviewers_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(own_analyses(request, kind=Analysis.Kind.REPLAY), pk=pk)
    if not analysis.result:
        return unanswered(request, analysis)
    result = json.loads(analysis.result)
    for side, choice in zip(result["sides"], analysis.question["sides"], strict=True):
        base = versions.load(choice["version"]).base
        side.update(labels=advice_labels(base), matrix=base.cost_matrix(choice["costs"]).label)
    first, second = (side["labels"] for side in result["sides"])
    asked = request.GET.get("from", "")
    start = int(asked) if asked.isdecimal() and len(asked) < 10 else 0
    changes = list(analysis.changes.filter(position__gte=start).order_by("position")[:PAGE_SIZE])
    episodes = with_examinations(released_for_review()).in_bulk([change.episode_id for change in changes])
    changes = [change for change in changes if change.episode_id in episodes]
    cases = cases_from([episodes[change.episode_id] for change in changes])
    context = {
        "result": result,
        "moves": [(first[one], second[other], count) for one, other, count in result["moves"]],
        "rows": [
            (
                case,
                first[c.first],
                percent_or_dash(c.first_appendicitis),
                second[c.second],
                percent_or_dash(c.second_appendicitis),
            )
            for case, c in zip(cases, changes, strict=True)
        ],
        "next": str(start + PAGE_SIZE) if start + PAGE_SIZE < result["changed"] else "",
    }
    return render(request, "review/replay_result.html", context)
