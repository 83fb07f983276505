"""Reading uploads and inducing from cohorts, in the background. The solver is imported only when a job runs."""

from dataclasses import replace

from django.utils.translation import gettext as _

from knowledge.cohorts.models import Upload
from knowledge.errors import InputError
from knowledge.jobs.kinds import chore, job_kind
from knowledge.jobs.running import Run


def _upload(run: Run) -> Upload:
    upload = Upload.objects.defer("packed").filter(pk=run.input["upload"]).first()
    if upload is None:
        raise InputError(_("The upload has been discarded."))
    return upload


@job_kind("survey_upload")
def survey_upload(run: Run) -> None:
    from knowledge import versions
    from knowledge.appendicitis.mappings import recognise
    from knowledge.base.toml_codec import to_record
    from knowledge.cohorts.upload_storage import open_file
    from knowledge.cohorts.uploads import mapping_of
    from knowledge.tables.survey import lettered_columns, survey

    upload, catalogue = _upload(run), versions.live().catalogue
    mapping, stream = mapping_of(upload), open_file(upload)
    if run.input["recognise"] and (shipped := recognise(stream, catalogue)):
        mapping = shipped
    elif run.input["headerless"]:
        mapping = replace(mapping, columns=lettered_columns(stream, mapping.sheet))
    found, mapping = survey(stream, catalogue, mapping)
    with run.finishing():
        Upload.objects.filter(pk=upload.pk).update(survey=to_record(found), mapping=to_record(mapping))


@job_kind("check_upload")
def check_upload(run: Run) -> None:
    from knowledge import versions
    from knowledge.base.toml_codec import to_record
    from knowledge.cohorts.case_blob import pack
    from knowledge.cohorts.checking import check
    from knowledge.cohorts.upload_storage import open_file
    from knowledge.cohorts.uploads import left_out_of, mapping_of

    upload, catalogue = _upload(run), versions.live().catalogue
    report, cases = check(
        open_file(upload), catalogue, mapping_of(upload), left_out_of(upload), lambda share: run.progress(0.85 * share)
    )
    packed = pack(cases, catalogue) if report.rows and not report.unresolved else None
    with run.finishing():
        Upload.objects.filter(pk=upload.pk).update(report=to_record(report), packed=packed)


@job_kind("pool_cohorts")
def pool_cohorts(run: Run) -> None:
    from accounts.models import User
    from knowledge import versions
    from knowledge.cohorts import released_cases
    from knowledge.cohorts.pooling import gather
    from knowledge.editing import drafts
    from knowledge.learning.induction import induce
    from knowledge.models import Job

    admin, live = User.objects.get(pk=run.input["by"]), versions.live()
    draft = drafts.at_revision(run.input["draft"], run.input["revision"]) if run.input["draft"] else None
    base = drafts.base_of(draft) if draft else live.base
    cohorts = gather(base, run.input["cohorts"], lambda share: run.progress(0.5 * share))
    standing = released_cases.standing(base.catalogue) if run.input["local"] else None
    if standing and standing.counts:
        cohorts.append(standing.counts)
    induced = induce(base, cohorts, lambda share: run.progress(0.5 + 0.5 * share))
    with run.finishing():
        if standing:
            released_cases.take_step(standing)
        if draft:
            drafts.change(draft, induced, revision=draft.revision, by=admin)
        else:
            title = _("Learned from %(cohorts)s") % {"cohorts": ", ".join(cohort.name for cohort in cohorts)}
            draft = drafts.start(induced, version=int(live.version), title=title, by=admin)
        Job.objects.filter(pk=run.job.pk).update(result={"draft": draft.pk})


@chore
def purge_uploads() -> None:
    from knowledge.cohorts.uploads import purge_abandoned

    purge_abandoned()
