"""What the pages of examples and of people's own runs have in common."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header, urlencode

from knowledge.engine import Model
from knowledge.playground import experiments, monitors
from knowledge.playground.examples import EXAMPLES
from knowledge.playground.forms import FileForm, TextForm

RETRY_SECONDS = 2


def page(request: HttpRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    defaults: dict[str, Any] = {"text_form": TextForm(), "file_form": FileForm(), "examples": EXAMPLES}
    if request.user.is_authenticated:
        defaults["recent"] = experiments.own_experiments(request).values("pk", "title", "created")
    else:
        defaults["after_sign_in"] = request.get_full_path()
    return render(request, "playground/page.html", {**defaults, **context}, status=status)


def waiting(request: HttpRequest) -> HttpResponse:
    """Return the page that says the playground is busy.

    The browser repeats a GET by itself. A posted query is sent again by the page's script, or by its button.
    """
    response = render(request, "playground/waiting.html", {"seconds": RETRY_SECONDS}, status=202)
    if request.method == "GET":
        response["Refresh"] = str(RETRY_SECONDS)
    return response


def board_context(request: HttpRequest, model: Model, address: str, query: str = "") -> dict[str, Any]:
    """Return what the templates need to show every variable's distribution.

    `here` is the page's address with the evidence and the query, which is all the state that the page has.
    """
    board = monitors.board(model, request.GET)
    evidence = {monitor.field: request.GET[monitor.field] for monitor in board.monitors if monitor.observed}

    def with_state(state: dict[str, Any]) -> str:
        return f"{address}?{urlencode(state)}" if state else address

    asked = {"query": query} if query else {}
    here = with_state(evidence | asked)
    return {
        "board": board,
        "evidence": evidence,
        "asked": query,
        "address": address,
        "cleared": with_state(asked),
        "here": here,
        "link": request.build_absolute_uri(here),
    }


def download(text: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.bif")}
    return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)
