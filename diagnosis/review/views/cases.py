from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from accounts.audit import Action, record
from accounts.outdated import explains_absence
from accounts.signed_in import user_of
from diagnosis.records.lookup.comparison import FEWEST, MOST
from diagnosis.records.privacy.unsaved import keeps_input, sent
from diagnosis.review.cases import cases_from, released_episode, side_by_side
from diagnosis.review.comments import belongs_to_a_colleague, mark_reviewed
from diagnosis.review.forms import CaseFilter, CommentForm
from diagnosis.review.selection import page_after, selected
from diagnosis.review.views import reviewers_only
from knowledge import versions

_GONE = gettext_lazy("This case is not released for review. Its physician may have withdrawn it.")


@reviewers_only
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    knowledge = versions.live()
    form = CaseFilter(request.GET, knowledge)
    context: dict[str, Any] = {"form": form, "filtered": form.has_changed()}
    if form.is_valid():
        last = released_episode(after) if (after := request.GET.get("after")) else None
        if after and last is None:
            messages.warning(request, _("A case was withdrawn meanwhile, so the list starts again with the latest."))
        episodes, more = page_after(selected(form.selection, knowledge.catalogue), last)
        cases = cases_from(episodes)
        context |= {"cases": cases, "after": cases[-1].code if more and cases else ""}
        record(request, Action.VIEWED, "released cases")
    # Cases that were ticked for comparison on another page of the list are carried along.
    ticked = list(dict.fromkeys(request.GET.getlist("case")))
    listed = {case.code for case in context.get("cases", ())}
    context |= {"ticked": ticked, "ticked_elsewhere": [code for code in ticked if code not in listed]}
    return render(request, "review/cases.html", context)


@reviewers_only
@require_http_methods(["GET", "POST"])
@explains_absence(_GONE, "review:home")
@keeps_input
def case(request: HttpRequest, code: str) -> HttpResponse:
    episode = released_episode(code)
    if episode is None:
        raise Http404
    form = CommentForm(sent(request), belongs_to_a_colleague=belongs_to_a_colleague(episode))
    if request.method == "POST" and form.is_valid():
        mark_reviewed(user_of(request), episode, **form.cleaned_data)
        messages.success(request, _("The case is marked as reviewed."))
        return redirect(request.get_full_path())
    record(request, Action.VIEWED, f"case:{code}")
    cases = cases_from([episode])
    reviews = [(str(review.reviewer), review.comment) for review in episode.reviews.select_related("reviewer")]
    context = {"case": cases[0], "cases": cases, "sections": side_by_side([episode], cases), "reviews": reviews}
    return render(request, "review/case.html", {**context, "form": form, "back": _list_behind(request)})


@reviewers_only
@require_GET
def compare(request: HttpRequest) -> HttpResponse:
    codes = list(dict.fromkeys(request.GET.getlist("case")))
    found = {code: released_episode(code) for code in codes} if FEWEST <= len(codes) <= MOST else {}
    gone = [code for code, episode in found.items() if not episode]
    episodes = [episode for episode in found.values() if episode]
    query = request.GET.copy()
    query.setlist("case", [code for code in codes if code not in gone])
    context: dict[str, Any] = {"gone": gone, "back": reverse("review:home", query=query)}
    if len(episodes) >= FEWEST:
        cases = cases_from(episodes)
        record(request, Action.VIEWED, " ".join(f"case:{case.code}" for case in cases))
        context |= {"cases": cases, "sections": side_by_side(episodes, cases)}
    return render(request, "review/compare.html", context)


def _list_behind(request: HttpRequest) -> str:
    """Return the address of the list that the case was opened from, with its filters and its page."""
    home, back = reverse("review:home"), request.GET.get("back", "")
    return back if back.startswith(home) else home
