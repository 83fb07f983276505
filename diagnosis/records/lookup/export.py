"""A physician's archive as a case table with further columns.

`lexmed diagnose --file` takes each row's cost matrix and prior from those columns.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.course.entries import standing_decisions
from diagnosis.records.course.given import as_given
from diagnosis.records.findings import base_of, reading_under
from diagnosis.records.models import Decision, Examination, OutcomeReport
from diagnosis.records.ownership import examinations_of
from knowledge.base.catalogue import Catalogue
from knowledge.clinical.values import may_be_count
from knowledge.tables.writing import Cell, table_bytes
from knowledge.wording import plain

# In the header these get the prefix `archive:`, which keeps them apart from any finding that an admin may add.
_ABOUT = (
    "pseudonym",
    "episode",
    "examined_at",
    "author",
    "kind",
    "synthetic",
    "knowledge_version",
    "cost_matrix",
    "setting",
    "prior",
    "software",
    "p_appendicitis",
    "recommendation",
    "next_test",
    "recommendation_given",
    "examined_by",
    "own_estimate",
    "action",
    "action_reason",
    "status",
    "basis",
    "diagnosis",
    "retired_findings",
    "own_decision",
    "blinded",
)
_IDENTIFIERS = ("name", "birth_date", "record_number")

further_columns: dict[str, Callable[[User], Mapping[UUID, Cell]]] = {}
"""Other apps add what they store about an owner's episodes: by column, a function that gives it by episode."""


def export_archive(owner: User, catalogue: Catalogue, *, kind: str, every: bool, identifiers: bool) -> bytes:
    """Return the table's bytes. It has a row for each examination with `every`, and otherwise for each episode."""
    extra = (*_ABOUT, *further_columns, *(_IDENTIFIERS if identifiers else ()))
    header = ["id", *(finding.name for finding in catalogue.findings), "outcome", *(f"archive:{n}" for n in extra)]
    content = table_bytes(kind, header, _rows(owner, catalogue, extra, every))
    record(owner, Action.EXPORTED)
    return content


def _rows(owner: User, catalogue: Catalogue, extra: tuple[str, ...], every: bool) -> Iterator[list[Cell]]:
    examinations = examinations_of(owner).current().select_related("episode__patient", "author", "amendment")
    if not every:
        examinations = examinations.filter(episode__decisive=F("pk"))
    decisions = standing_decisions(Decision.objects.filter(episode__owner=owner))
    diagnoses = dict(OutcomeReport.objects.filter(episode__owner=owner).values_list("episode", "diagnosis"))
    given, further = _as_given(owner), {name: cells_of(owner) for name, cells_of in further_columns.items()}
    cell = cache(lambda name, text: _cell(catalogue, name, text))
    for saved in examinations.defer("advice", "typed").order_by("examined_at", "saved_at").iterator():
        examination = saved.present
        cells = {name: cell(name, text) for name, text in examination.findings.items()}
        about = _about(examination, decisions.get(examination.lineage) or Decision())
        about |= given(saved) | {name: column.get(saved.episode_id) for name, column in further.items()}
        about["diagnosis"] = diagnoses.get(examination.episode_id, "")
        about["retired_findings"] = "; ".join(f"{n}={t}" for n, t in examination.findings.items() if cells[n] is None)
        values = (cells.get(finding.name) for finding in catalogue.findings)
        yield [str(examination.pk), *values, examination.episode.outcome, *(about[name] for name in extra)]


def _as_given(owner: User) -> Callable[[Examination], dict[str, Cell]]:
    """Return a function that gives an examination's first author and the advice that was acted on.

    A correction changes neither.
    """
    originals, decisions = defaultdict(list), defaultdict(list)
    for row in examinations_of(owner).filter(correction__isnull=False).select_related("author").defer("advice"):
        originals[row.lineage].append(row)
    for decision in Decision.objects.filter(episode__owner=owner):
        decisions[decision.lineage].append(decision)

    def cells(examination: Examination) -> dict[str, Cell]:
        rows = [*originals.get(examination.lineage, ()), examination]
        return {
            "recommendation_given": as_given(examination, rows, decisions[examination.lineage], None).recommendation,
            "examined_by": min(rows, key=lambda row: row.saved_at).author.username,
        }

    return cells


def _cell(catalogue: Catalogue, name: str, text: str) -> Cell:
    """Return a bare number if that reads back the same, so that a spreadsheet can calculate with it."""
    reading = reading_under(catalogue, name, text)
    if reading is None:
        return None
    if isinstance(reading.value, float):
        reads_back = reading_under(catalogue, name, plain(reading.value)) == reading
        if reads_back and not may_be_count(reading):
            return reading.value
    return reading.canonical


def _about(examination: Examination, decision: Decision) -> dict[str, Cell]:
    episode, patient = examination.episode, examination.episode.patient
    return {
        "pseudonym": patient.pseudonym,
        "episode": str(episode.pk),
        "examined_at": timezone.localtime(examination.examined_at).isoformat(timespec="seconds"),
        "author": examination.author.username,
        "kind": examination.kind,
        "synthetic": "yes" if patient.synthetic else "no",
        "knowledge_version": examination.version_id,
        "cost_matrix": examination.costs,
        "setting": examination.setting,
        "prior": base_of(examination).prior_for(examination.setting or examination.prior).prevalence,
        "software": examination.software,
        "p_appendicitis": examination.appendicitis,
        "recommendation": examination.recommendation,
        "next_test": examination.next_test,
        "own_estimate": examination.estimate,
        "own_decision": examination.own_decision,
        "blinded": "yes" if examination.blinded else "no",
        "action": decision.action,
        "action_reason": decision.reason,
        "status": episode.status,
        "basis": episode.basis,
        "name": patient.name,
        "birth_date": patient.birth_date.isoformat() if patient.birth_date else "",
        "record_number": patient.record_number,
    }
