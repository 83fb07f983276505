"""An upload's way from a file to a stored cohort. Each change drops what was worked out before it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.base.toml_codec import from_record, to_record
from knowledge.cohorts.checking import CELL, CODE, CORRECTION, ROW, Fault, LeftOut, Mend, Report
from knowledge.cohorts.models import Cohort, Upload
from knowledge.cohorts.upload_storage import write_file
from knowledge.errors import InputError
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.tables import ColumnMapping, Field
from knowledge.tables.survey import Survey
from knowledge.tables.suspect_cells import Doubt

SURVEY_JOB, CHECK_JOB = "survey_upload", "check_upload"
KEPT_HOURS = 24


class Outdated(InputError):
    def __init__(self) -> None:
        super().__init__(_("The upload has changed since this page was shown. Look at it again."))


def uploads_of(user: User) -> QuerySet[Upload]:
    return Upload.objects.filter(owner=user).defer("packed").select_related("job").order_by("-touched_at")


def mapping_of(upload: Upload) -> ColumnMapping:
    return from_record(ColumnMapping, upload.mapping, "mapping")


def survey_of(upload: Upload) -> Survey | None:
    return None if upload.survey is None else from_record(Survey, upload.survey, "survey")


def left_out_of(upload: Upload) -> LeftOut:
    return from_record(LeftOut, upload.left_out, "left_out")


def report_of(upload: Upload) -> Report | None:
    return None if upload.report is None else from_record(Report, upload.report, "report")


@transaction.atomic
def start(user: User, file: UploadedFile, mapping: ColumnMapping) -> Upload:
    upload = Upload.objects.create(
        owner=user, file_name=(file.name or "")[-200:], size=file.size or 0, mapping=to_record(mapping)
    )
    upload.digest = write_file(upload, file)
    headerless = not mapping.columns and upload.file_name.lower().endswith(".data")
    upload.job = enqueue(SURVEY_JOB, upload=str(upload.pk), recognise=not mapping.fields, headerless=headerless)
    upload.save()
    return upload


def set_layout(upload: Upload, mapping: ColumnMapping, *, headerless: bool) -> None:
    with _changing(upload, SURVEY_JOB, recognise=False, headerless=headerless) as row:
        row.mapping, row.survey, row.left_out = to_record(mapping), None, {}


def set_mapping(upload: Upload, mapping: ColumnMapping) -> None:
    """Store another mapping. The admin then has to choose again which cells are left out."""
    with _changing(upload) as row:
        row.mapping, row.left_out = to_record(mapping), {}


def start_check(upload: Upload, mapping: ColumnMapping) -> None:
    with _changing(upload, CHECK_JOB) as row:
        row.mapping, row.left_out = to_record(mapping), {}


def resolve(
    upload: Upload,
    corrected: Mapping[Fault, str],
    left_out: Mapping[Fault, str],
    rest: str,
    are_real: Mapping[Doubt, bool],
) -> None:
    """Store the admin's decisions about unreadable cells and doubtful codes, and check the table again."""
    mapping, earlier = mapping_of(upload), left_out_of(upload)
    fields = dict(mapping.fields)
    for doubt, is_real in are_real.items():
        source = fields.get(doubt.field) or Field(doubt.column)
        fields[doubt.field] = replace(source, codes={**source.codes, doubt.code: doubt.code if is_real else ""})
    with _changing(upload, CHECK_JOB) as row:
        row.mapping = to_record(replace(mapping, fields=fields, corrections=_with(mapping.corrections, corrected)))
        row.left_out = to_record(LeftOut(_with(earlier.texts, left_out), rest or earlier.rest))


def take_back(upload: Upload, mends: Sequence[Mend]) -> None:
    """Remove these decisions, and check the table again."""

    def kept(texts: Mapping[str, str], column: str, *kinds: str) -> dict[str, str]:
        gone = {mend.text for mend in mends if mend.kind in kinds and mend.column == column and not mend.is_rest}
        return {text: value for text, value in texts.items() if text not in gone}

    mapping, left_out = mapping_of(upload), left_out_of(upload)
    fields = {name: replace(each, codes=kept(each.codes, each.column, CODE)) for name, each in mapping.fields.items()}
    corrections = {column: kept(texts, column, CORRECTION) for column, texts in mapping.corrections.items()}
    texts = {column: kept(texts, column, CELL, ROW) for column, texts in left_out.texts.items()}
    with _changing(upload, CHECK_JOB) as row:
        row.mapping = to_record(replace(mapping, fields=fields, corrections=corrections))
        row.left_out = to_record(LeftOut(texts, "" if any(mend.is_rest for mend in mends) else left_out.rest))


def _with(known: Mapping[str, Mapping[str, str]], added: Mapping[Fault, str]) -> dict[str, dict[str, str]]:
    """Return a copy of `known`, which is by column and text, with a value added for each fault."""
    merged = {column: dict(texts) for column, texts in known.items()}
    for fault, value in added.items():
        merged.setdefault(fault.column, {})[fault.text] = value
    return merged


@contextmanager
def _changing(upload: Upload, job_kind: str | None = None, **job_input: Any) -> Iterator[Upload]:
    """Yield the locked row to be changed. Then save it without its report, and queue a job of this kind, if any."""
    with transaction.atomic():
        _stop_work(upload)
        row = _locked(upload)
        yield row
        row.report = row.packed = None
        row.job = enqueue(job_kind, upload=str(row.pk), **job_input) if job_kind else None
        row.save()


def _locked(upload: Upload) -> Upload:
    """Return the upload's row, locked. Raise Outdated if another request has given it another job meanwhile."""
    row = Upload.objects.select_for_update().filter(pk=upload.pk, job=upload.job).first()
    if row is None:
        raise Outdated
    return row


def _stop_work(upload: Upload) -> None:
    if upload.job:
        withdraw(upload.job, _("The upload was changed or discarded."))


@transaction.atomic
def store(upload: Upload, name: str, *, replacing: bool) -> Cohort:
    """Keep the cases, and delete the file."""
    row = _locked(upload)
    report = report_of(row)
    if report is None or row.packed is None:
        raise Outdated
    if replacing:
        Cohort.objects.filter(name=name).delete()
    try:
        cohort = Cohort.objects.create(
            name=name,
            fingerprint=report.fingerprint,
            file_digest=row.digest,
            rows=report.rows,
            labelled=report.labelled,
            packed=row.packed,
            added_by=row.owner,
        )
    except IntegrityError:
        raise InputError(_("These cases, or others of this name, were stored just now. Look again.")) from None
    row.delete()
    return cohort


@transaction.atomic
def discard(upload: Upload) -> None:
    _stop_work(upload)
    upload.delete()


def purge_abandoned() -> None:
    before = timezone.now() - timedelta(hours=KEPT_HOURS)
    for upload in Upload.objects.filter(touched_at__lt=before).defer("packed"):
        discard(upload)
