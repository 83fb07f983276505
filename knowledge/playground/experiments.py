"""Starting, finding and asking an admin's experiments."""

import json
from typing import cast
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import User
from knowledge.playground import limits
from knowledge.playground.models import Experiment
from knowledge.playground.running import run


def own_experiments(request: HttpRequest) -> QuerySet[Experiment]:
    return Experiment.objects.filter(owner=_admin(request)).order_by("-created")


def own_experiment(request: HttpRequest, pk: UUID) -> Experiment:
    return get_object_or_404(own_experiments(request), pk=pk)


def start(request: HttpRequest, source: bytes, title: str) -> Experiment:
    """Run the source and keep the result, in place of the admin's oldest if need be."""
    result = run(source)
    with transaction.atomic():
        experiment = Experiment.objects.create(
            owner=_admin(request),
            title=title,
            source=source,
            model=result.model,
            graph=result.graph,
            answers=json.dumps(result.answers),
        )
        old = list(own_experiments(request).values_list("pk", flat=True)[limits.KEPT :])
        Experiment.objects.filter(pk__in=old).only("pk").delete()
    return experiment


def ask(experiment: Experiment, query: str) -> None:
    """Put the answer first among the experiment's answers."""
    (answer,) = run(bytes(experiment.source), query).answers
    others = [other for other in json.loads(experiment.answers) if other["query"] != answer["query"]]
    Experiment.objects.filter(pk=experiment.pk).update(answers=json.dumps([answer, *others][: 2 * limits.MAX_QUERIES]))


def _admin(request: HttpRequest) -> User:
    return cast(User, request.user)
