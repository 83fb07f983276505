"""The pages that are open to whoever may use the calculator."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext
from django.views.decorators.http import require_GET

from accounts.policy import open_unless_site_requires_sign_in
from knowledge.engine import Model
from knowledge.errors import InputError
from knowledge.playground import lessons, monitors, pages
from knowledge.playground.forms import LinkedAskForm, TextForm


@open_unless_site_requires_sign_in
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    return pages.page(request, {})


@open_unless_site_requires_sign_in
@require_GET
def example(request: HttpRequest, key: str) -> HttpResponse:
    lesson = lessons.lesson(key)
    context: dict[str, Any] = {
        "lesson": lesson,
        "title": gettext(lesson.example.title),
        "text_form": TextForm(initial={"text": lesson.example.text}),
    }
    if not lesson.model:
        return pages.page(request, context)
    form, answers, query = LinkedAskForm(request.GET if request.GET.get("query") else None), lesson.answers, ""
    if form.is_valid():
        try:
            answer = lessons.answer(key, form.cleaned_data["query"])
        except InputError as error:
            form.add_error("query", str(error))
        else:
            query = form.cleaned_data["query"]
            answers = (answer, *(other for other in answers if other["query"] != answer["query"]))
    context |= {
        **pages.board_context(request, lesson.model, reverse("playground:example", args=[key]), query),
        "ask_form": form,
        "answers": monitors.answers(answers),
        # draw_graph escaped every name.
        "graph": mark_safe(lesson.graph),
    }
    return pages.page(request, context, status=422 if form.errors else 200)


@open_unless_site_requires_sign_in
@require_GET
def board(request: HttpRequest, key: str) -> HttpResponse:
    address = reverse("playground:example", args=[key])
    context = pages.board_context(request, _model(key), address, request.GET.get("query", ""))
    return render(request, "playground/_moved.html", {**context, "lesson": lessons.lesson(key)})


@open_unless_site_requires_sign_in
@require_GET
def export(request: HttpRequest, key: str) -> HttpResponse:
    _model(key)
    return pages.download(lessons.as_bif(key), key)


def _model(key: str) -> Model:
    if not (model := lessons.lesson(key).model):
        raise Http404
    return model
