"""Starting, finding and asking a person's experiments."""

import json
from typing import Any, cast
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import User
from knowledge.playground import limits
from knowledge.playground.models import Experiment
from knowledge.playground.run_queue import Busy
from knowledge.playground.running import run


def own_experiments(request: HttpRequest) -> QuerySet[Experiment]:
    return Experiment.objects.filter(owner=_owner(request)).order_by("-created")


def own_experiment(request: HttpRequest, pk: UUID) -> Experiment:
    return get_object_or_404(own_experiments(request), pk=pk)


def start(request: HttpRequest, source: bytes, title: str) -> Experiment:
    """Run the source and store the result, and delete the user's oldest beyond the limit.

    If another run is in progress, the source is stored without a result, for `catch_up`.
    """
    try:
        fields = _results(source)
    except Busy:
        fields = {"model": b"", "answers": "[]"}
    with transaction.atomic():
        experiment = Experiment.objects.create(owner=_owner(request), title=title, source=source, **fields)
        old = list(own_experiments(request).values_list("pk", flat=True)[limits.KEPT :])
        Experiment.objects.filter(pk__in=old).only("pk").delete()
    return experiment


def catch_up(experiment: Experiment) -> None:
    """Run an experiment that was stored while the playground was busy."""
    Experiment.objects.filter(pk=experiment.pk).update(**_results(bytes(experiment.source)))


def ask(experiment: Experiment, query: str) -> None:
    """Answer the query, and store that as the first of the experiment's answers."""
    (answer,) = run(bytes(experiment.source), query).answers
    others = [other for other in json.loads(experiment.answers) if other["query"] != answer["query"]]
    Experiment.objects.filter(pk=experiment.pk).update(answers=json.dumps([answer, *others][: 2 * limits.MAX_QUERIES]))


def _results(source: bytes) -> dict[str, Any]:
    result = run(source)
    return {"model": result.model, "graph": result.graph, "answers": json.dumps(result.answers)}


def _owner(request: HttpRequest) -> User:
    return cast(User, request.user)
