"""The calculator. It stores nothing, whoever uses it."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.allowance import Allowance, too_many_requests
from accounts.policy import may_calculate, open_unless_site_requires_sign_in
from diagnosis.calculator.entry import SETTING_FIELD, Entry
from diagnosis.calculator.language import switches_language
from diagnosis.calculator.page import as_seen_by, calculator_context, closed_folds, live_answer
from diagnosis.calculator.proposals import proposals_context
from knowledge import i18n, versions
from knowledge.clinical.values.lab_report import MAX_LENGTH
from knowledge.errors import InputError

RECHECK_WITHIN = timedelta(hours=24)
# The box asks after each pause in typing, so one sentence can take a few dozen requests.
PASTES = Allowance("paste", per_minute=300)
CHARACTERS_PER_PASTE = 500
"""So many characters of a report count as one more request."""

# These views change nothing, so a forged request gains nothing. A CSRF token, though, goes stale with every sign-in,
# and refusing it would throw away what was typed.


@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@switches_language
def form(request: HttpRequest) -> HttpResponse:
    # Findings sent after a sign-in expired come back in the form, though without advice.
    if not request.POST and not may_calculate(request):
        return redirect_to_login(request.path)
    knowledge, typed = versions.live(), request.POST.dict()
    # An example is fetched by GET, so that the back button can return to it.
    if not typed and (example := request.GET.get("example")):
        typed = next((dict(each.findings) for each in knowledge.base.examples if each.name == example), {})
    entry = Entry.read(knowledge, typed, typed.get("costs"), typed.get(SETTING_FIELD))
    return render(request, "calculator/calculator.html", calculator_context(request, knowledge, entry))


@csrf_exempt
@open_unless_site_requires_sign_in
@require_POST
def update(request: HttpRequest) -> HttpResponse:
    knowledge = versions.live()
    entry = as_seen_by(request, Entry.from_post(request.POST, knowledge))
    return JsonResponse(live_answer(knowledge, entry, closed_folds(request)))


@csrf_exempt
@open_unless_site_requires_sign_in
@require_POST
def report(request: HttpRequest) -> HttpResponse:
    """What a pasted laboratory report says, for the physician to confirm."""
    text = request.POST.get("report", "")
    if not PASTES.spend(request, 1 + min(len(text), MAX_LENGTH) // CHARACTERS_PER_PASTE):
        problem = _("Too many reports were pasted just now. Paste it again in a minute, or type the values.")
        return too_many_requests(render(request, "calculator/_proposals.html", {"error": problem}))
    try:
        context = proposals_context(versions.live().catalogue, text)
    except InputError as error:
        context = {"error": str(error)}
    return render(request, "calculator/_proposals.html", context)


@open_unless_site_requires_sign_in
@require_GET
def home_sheet(request: HttpRequest) -> HttpResponse:
    """For the patient or a parent, in their language, which need not be the physician's. It holds no findings."""
    language = request.GET.get("language", "")
    due = (timezone.localtime() + RECHECK_WITHIN).replace(minute=0)
    context = {
        "child": request.GET.get("for") == "parent",
        # “Saturday at 00:00” would be taken for Saturday night, a day late.
        "recheck": due if due.hour else due - timedelta(hours=1),
        "sheet_language": language if language in i18n.LANGUAGES else i18n.language(),
    }
    return render(request, "calculator/home_sheet.html", context)


@open_unless_site_requires_sign_in
@require_GET
def version(request: HttpRequest) -> HttpResponse:
    """An open form asks this now and then, to notice new knowledge and a lost connection."""
    return HttpResponse(str(versions.live_number()), content_type="text/plain")
