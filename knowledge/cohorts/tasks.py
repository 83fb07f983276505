"""Reading uploads in the background."""

from dataclasses import replace

from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.appendicitis.mappings import recognise
from knowledge.base.toml_codec import to_record
from knowledge.cohorts.case_blob import pack
from knowledge.cohorts.checking import check
from knowledge.cohorts.models import Upload
from knowledge.cohorts.upload_storage import open_file
from knowledge.cohorts.uploads import left_out_of, mapping_of, purge_abandoned
from knowledge.errors import InputError
from knowledge.jobs.kinds import chore, job_kind
from knowledge.jobs.run import Run
from knowledge.tables.sheet import File
from knowledge.tables.survey import lettered_columns, survey


def _upload(run: Run) -> Upload:
    upload = Upload.objects.defer("packed").filter(pk=run.input["upload"]).first()
    if upload is None:
        raise InputError(_("The upload has been discarded."))
    return upload


@job_kind("survey_upload")
def survey_upload(run: Run) -> None:

    upload, catalogue = _upload(run), versions.live().catalogue
    mapping, file = mapping_of(upload), File(open_file(upload))
    if run.input["recognise"] and (shipped := recognise(file, catalogue)):
        mapping = shipped
    elif run.input["headerless"]:
        mapping = replace(mapping, columns=lettered_columns(file, mapping.sheet))
    found, mapping = survey(file, catalogue, mapping)
    with run.finishing():
        Upload.objects.filter(pk=upload.pk).update(survey=to_record(found), mapping=to_record(mapping))


@job_kind("check_upload")
def check_upload(run: Run) -> None:

    upload, catalogue = _upload(run), versions.live().catalogue
    report, cases = check(
        open_file(upload), catalogue, mapping_of(upload), left_out_of(upload), lambda share: run.progress(0.85 * share)
    )
    packed = pack(cases, catalogue) if report.rows and not report.is_blocked else None
    with run.finishing():
        Upload.objects.filter(pk=upload.pk).update(report=to_record(report), packed=packed)


chore(purge_abandoned)
