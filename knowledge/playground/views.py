"""The pages of people's own rules and networks, for anyone who is signed in."""

import json
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET, require_http_methods

from knowledge.engine import Model
from knowledge.engine.files import decode
from knowledge.errors import InputError
from knowledge.playground import experiments, limits, monitors, pages, run_queue, running
from knowledge.playground.forms import AskForm, FileForm, TextForm
from knowledge.playground.models import Experiment


@require_http_methods(["GET", "POST"])
def run(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return redirect("playground:home")
    form: forms.Form
    if "upload" in request.POST:
        form, field = FileForm(request.POST, request.FILES), "file"
    else:
        form, field = TextForm(request.POST), "text"
    if form.is_valid():
        given = form.cleaned_data[field]
        source, title = given if field == "file" else (given.encode(), "")
        try:
            return redirect("playground:experiment", experiments.start(request, source, title).pk)
        except InputError as error:
            form.add_error(field, str(error))
    return pages.page(request, {f"{field}_form": form}, status=422)


@require_http_methods(["GET", "POST"])
def experiment(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = experiments.own_experiment(request, pk)
    try:
        return _result(request, found) if found.model else _catch_up(request, found)
    except run_queue.Busy:
        return pages.waiting(request)


@require_GET
def board(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = experiments.own_experiment(request, pk)
    if not found.model:
        raise Http404
    model = Model.from_bytes(bytes(found.model))
    try:
        with _turn_for(model):
            return render(request, "playground/_moved.html", _board(request, found, model))
    except run_queue.Busy:
        return HttpResponse(status=429, headers={"Retry-After": "1"})


@require_GET
def export(request: HttpRequest, pk: UUID) -> HttpResponse:
    try:
        return pages.download(running.as_bif(bytes(experiments.own_experiment(request, pk).source)), "playground")
    except InputError as error:
        messages.error(request, str(error))
        return redirect("playground:experiment", pk)


def _catch_up(request: HttpRequest, found: Experiment) -> HttpResponse:
    """Run an experiment that found the playground busy when it was sent, and show the result."""
    try:
        experiments.catch_up(found)
    except run_queue.Busy:
        raise
    except InputError as error:
        context = {"title": found.title, "problem": str(error), "text_form": _editor(found)}
        return pages.page(request, context, status=422)
    return redirect(request.get_full_path())


def _result(request: HttpRequest, found: Experiment) -> HttpResponse:
    form = AskForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            experiments.ask(found, form.cleaned_data["query"])
            return redirect(request.get_full_path())
        except run_queue.Busy:
            raise
        except InputError as error:
            form.add_error("query", str(error))
    model = Model.from_bytes(bytes(found.model))
    with _turn_for(model):
        context = {
            **_board(request, found, model),
            "title": found.title,
            "ask_form": form,
            "text_form": _editor(found),
            "answers": monitors.answers(json.loads(found.answers)),
            # draw_graph escaped every name.
            "graph": mark_safe(found.graph),
        }
        return pages.page(request, context, status=422 if form.errors else 200)


def _turn_for(model: Model) -> AbstractContextManager[None]:
    """Return the lock to hold while the model's distributions are calculated. A small model needs none."""
    values = sum(len(variable.values) for variable in model.variables)
    small = model.cells <= limits.SMALL_CELLS and values <= limits.SMALL_VALUES
    return nullcontext() if small else run_queue.turn(run_queue.LARGE_BOARD)


def _board(request: HttpRequest, found: Experiment, model: Model) -> dict[str, Any]:
    return pages.board_context(request, model, reverse("playground:experiment", args=[found.pk]))


def _editor(found: Experiment) -> TextForm:
    """Return the text form, filled with the source unless that is too long for it or is XML in another encoding."""
    with suppress(InputError):
        if len(text := decode(bytes(found.source))) <= limits.MAX_TYPED:
            return TextForm(initial={"text": text})
    return TextForm()
