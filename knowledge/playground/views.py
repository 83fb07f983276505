from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_http_methods

from accounts.roles import Role, role_required
from knowledge.engine import Model
from knowledge.engine.files import decode
from knowledge.errors import InputError
from knowledge.playground import experiments, limits, monitors, running
from knowledge.playground.examples import EXAMPLES
from knowledge.playground.forms import AskForm, FileForm, TextForm
from knowledge.playground.models import Experiment

admins_only = role_required(Role.KNOWLEDGE_ADMIN)


@admins_only
@require_http_methods(["GET", "POST"])
def home(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return _page(request, {})
    form: forms.Form
    example = EXAMPLES.get(request.POST.get("example", ""))
    if "upload" in request.POST:
        form, field = FileForm(request.POST, request.FILES), "file"
    else:
        form, field = TextForm({"text": example.text} if example else request.POST), "text"
    if form.is_valid():
        given = form.cleaned_data[field]
        if field == "file":
            source, title = given.read(), given.name
        else:
            source, title = given.encode(), gettext(example.title) if example else ""
        try:
            return redirect("playground:experiment", experiments.start(request, source, title).pk)
        except InputError as error:
            form.add_error(field, str(error))
    return _page(request, {f"{field}_form": form}, status=422)


@admins_only
@require_http_methods(["GET", "POST"])
def experiment(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = experiments.own_experiment(request, pk)
    form = AskForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            experiments.ask(found, form.cleaned_data["query"])
            return redirect(request.get_full_path())
        except InputError as error:
            form.add_error("query", str(error))
    context = {
        **_board(request, found),
        "ask_form": form,
        "text_form": TextForm(initial={"text": _editable(found)}),
        "answers": monitors.answers(found.answers),
        # draw_graph escaped every name.
        "graph": mark_safe(found.graph),
    }
    return _page(request, context, status=422 if form.errors else 200)


@admins_only
@require_GET
def board(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render(request, "playground/_moved.html", _board(request, experiments.own_experiment(request, pk)))


@admins_only
@require_GET
def export(request: HttpRequest, pk: UUID) -> HttpResponse:
    try:
        text = running.as_bif(bytes(experiments.own_experiment(request, pk).source))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("playground:experiment", pk)
    headers = {"Content-Disposition": content_disposition_header(True, "playground.bif")}
    return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)


def _board(request: HttpRequest, found: Experiment) -> dict[str, Any]:
    return {"experiment": found, "board": monitors.board(Model.from_bytes(bytes(found.model)), request.GET)}


def _editable(found: Experiment) -> str:
    """The source, unless it is too long for the editor or is XML in another encoding."""
    with suppress(InputError):
        if len(text := decode(bytes(found.source))) <= limits.MAX_TYPED:
            return text
    return ""


def _page(request: HttpRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    defaults = {
        "text_form": TextForm(),
        "file_form": FileForm(),
        "examples": EXAMPLES,
        "recent": experiments.own_experiments(request).values("pk", "title", "created"),
    }
    return render(request, "playground/page.html", {**defaults, **context}, status=status)
