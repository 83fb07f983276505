"""A physician's own examinations."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Router, Status
from ninja.params.functions import Header, Query

from accounts.audit import Action, record
from accounts.roles import Role
from accounts.signed_in import user_of
from diagnosis.api.auth import PersonalToken
from diagnosis.api.parsing import refuse_other_parameters
from diagnosis.api.requests import NewExamination
from diagnosis.api.responses import ExaminationPage, SavedExamination, refusals
from diagnosis.api.saving import save_once
from diagnosis.records.course.amendments import advice_differs, amended_advice
from diagnosis.records.course.snapshot import for_programs
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Examination
from diagnosis.records.ownership import examinations_of, own_episode, own_examination, own_patient
from diagnosis.records.patients import Identity
from knowledge import versions

router = Router(auth=PersonalToken(Role.PHYSICIAN), tags=["Examinations"], exclude_unset=True)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

Key = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=200,
        description="New for each examination, such as a UUID, and the same when you retry.",
    ),
]
Cursor = Annotated[str | None, Query(pattern=r"^[0-9]{1,17}-[0-9a-f]{32}$", description="The last page's next.")]


@router.post(
    "examinations",
    url_name="examinations",
    summary="Save an examination",
    response={200: SavedExamination, 201: SavedExamination, **refusals(400, 404, 409, 422)},
)
def save_examination(request: HttpRequest, response: HttpResponse, key: Key, body: NewExamination) -> Status:
    """Stores the findings with their advice in your archive, and answers 201. The same request with the same key
    stores nothing more, and answers 200 with what it stored before."""
    refuse_other_parameters(request)
    examination, created = save_once(user_of(request), key, body, versions.live())
    if not created:
        record(request, Action.VIEWED, str(examination.episode.patient))
    response["Location"] = reverse("api:examination", args=[examination.pk])
    return Status(201 if created else 200, _whole(own_examination(user_of(request), examination.pk)))


@router.get(
    "examinations",
    url_name="examinations",
    summary="List your examinations",
    response={200: ExaminationPage, **refusals(404, 422)},
)
def list_examinations(
    request: HttpRequest,
    patient_id: Annotated[UUID | None, Query(description="Only those of this patient.")] = None,
    episode_id: Annotated[UUID | None, Query(description="Only those of this episode.")] = None,
    limit: Annotated[int, Query(ge=1, le=200, description="The length of a page.")] = 50,
    cursor: Cursor = None,
) -> dict[str, Any]:
    """Those of the patients that you own, whoever saved them. Corrected and withdrawn ones are listed as such."""
    refuse_other_parameters(request, "patient_id", "episode_id", "limit", "cursor")
    owner = user_of(request)
    found = examinations_of(owner).select_related("episode", "correction", "withdrawal", "amendment")
    if patient_id:
        found = found.filter(episode__patient=own_patient(owner, patient_id))
    if episode_id:
        found = found.filter(episode=own_episode(owner, episode_id))
    if cursor:
        ticks, pk = cursor.split("-")
        moment = _EPOCH + int(ticks) * _TICK
        found = found.filter(Q(saved_at__lt=moment) | Q(saved_at=moment, pk__lt=pk))
    # The ids are fetched first, so that the database reads whole rows only for this page.
    ids = list(found.order_by("-saved_at", "-pk").values_list("pk", flat=True)[: limit + 1])
    page = list(found.filter(pk__in=ids[:limit]).defer("advice", "correction__advice").order_by("-saved_at", "-pk"))
    record(request, Action.VIEWED, "archive")
    following = _cursor_after(page[-1]) if page and len(ids) > limit else None
    return {"examinations": [_summary(examination) for examination in page], "next": following}


@router.get(
    "examinations/{uuid:id}",
    url_name="examination",
    summary="Read an examination",
    response={200: SavedExamination, **refusals(404)},
)
def read_examination(request: HttpRequest, id: UUID) -> dict[str, Any]:
    """As it was saved. Another physician's examination gets the same 404 as one that does not exist."""
    examination = own_examination(user_of(request), id)
    record(request, Action.VIEWED, str(examination.episode.patient))
    return _whole(examination)


def _cursor_after(last: Examination) -> str:
    """Return the cursor for the next page: the last row's time in microseconds since 1970, and its id."""
    return f"{(last.saved_at - _EPOCH) // _TICK}-{last.pk.hex}"


def _summary(examination: Examination) -> dict[str, Any]:
    state = "current"
    if hasattr(examination, "correction"):
        state = "corrected"
    elif hasattr(examination, "withdrawal"):
        state = "withdrawn"
    present = examination.present if state == "current" else examination
    return {
        "id": examination.pk,
        "patient_id": examination.episode.patient_id,
        "episode_id": examination.episode_id,
        "kind": examination.kind,
        "state": state,
        "examined_at": examination.examined_at,
        "saved_at": examination.saved_at,
        "appendicitis": present.appendicitis,
        "recommendation": present.recommendation or None,
        "next_test": present.next_test or None,
        "advice_changed": advice_differs(examination, present),
        "blinded": examination.blinded,
        "awaits_estimate": examination.episode.awaits_estimate,
        "synthetic": examination.episode.synthetic,
    }


def _whole(examination: Examination) -> dict[str, Any]:
    readings = readings_under(catalogue_of(examination), examination.findings)
    echoes = {
        name: {**reading.to_json(), "typed": examination.typed.get(name, reading.canonical)}
        for name, reading in readings.items()
    }
    return {
        **_summary(examination),
        "patient": asdict(Identity.of(examination.episode.patient)),
        "author": examination.author.get_username(),
        "corrects": examination.supersedes_id,
        "corrected_by": examination.correction.pk if hasattr(examination, "correction") else None,
        "reason": examination.reason,
        "estimate": examination.estimate,
        "decision": examination.own_decision or None,
        "stated": {name: text or None for name, text in examination.stated.items()},
        "carried": examination.carried,
        "software": examination.software,
        "advice": {**for_programs(examination.advice), "findings": echoes},
        "sources": examination.sources,
        "amended": _amended(examination),
    }


def _amended(examination: Examination) -> dict[str, Any] | None:
    """Return the advice on the examination's findings as later entries have changed them, or None."""
    whole = amended_advice(examination)
    if whole is None or "expected_costs" not in whole:
        return None
    readings = readings_under(catalogue_of(examination), examination.present.findings)
    return {
        **for_programs(whole),
        "findings": {name: {**reading.to_json(), "typed": reading.canonical} for name, reading in readings.items()},
    }
