"""Making a draft live, and making an earlier version live again."""

from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from knowledge import versions
from knowledge.base.files import fingerprint
from knowledge.editing import drafts
from knowledge.editing.models import Draft, Publication
from knowledge.errors import InputError
from knowledge.jobs.queue import enqueue
from knowledge.jobs.run import Run
from knowledge.learning.fitting import build
from knowledge.models import Version


def obstacle(draft: Draft) -> str:
    """Return why the draft cannot be published as it stands, or an empty string if it can."""
    if draft.based_on_id != versions.live_number():
        return _("A newer version is live. Carry the draft over to it first.")
    if draft.fit_report.results:
        return _("A draft cannot be published while its advice is too slow.")
    if draft.arrays is None:
        return _("A draft can be published once it has been fitted.")
    parent = draft.based_on
    same = fingerprint(drafts.base_of(draft)) == fingerprint(versions.load(parent.number).base)
    if same and draft.shipped_fingerprint == parent.shipped_fingerprint:
        return _("The draft does not differ from the live version yet.")
    return ""


@transaction.atomic
def request_publication(draft: Draft, *, revision: int, by: User, reason: str, override_reason: str = "") -> None:
    drafts.require_revision(draft, revision)
    if draft.publish_job and draft.publish_job.pending:
        return
    if message := obstacle(draft):
        raise InputError(message)
    _require_reason(reason)
    if draft.fit_report.newly_broken and not override_reason.strip():
        raise InputError(_("Say why the draft should be published although a check is broken."))
    order = {"by": by.pk, "reason": reason, "override": override_reason}
    drafts.write(draft, publish_job=enqueue("publish_draft", draft=draft.pk, revision=draft.revision, **order))


def publish_draft(run: Run) -> None:
    """Fit the resamples, and then publish the draft in one transaction. Until then nothing is written."""

    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    by, broken = User.objects.get(pk=run.input["by"]), [asdict(check) for check in draft.fit_report.broken]
    knowledge = build(drafts.base_of(draft), progress=run.progress)
    with run.finishing():
        version = versions.publish(
            knowledge,
            after=draft.based_on_id,
            by=by,
            reason=run.input["reason"],
            shipped_fingerprint=draft.shipped_fingerprint,
        )
        drafts.write(draft, closed=True, published_as=version, changed_at=version.published_at)
        record(by, Action.PUBLISHED, f"version:{version.number}")
        Publication.objects.create(
            version=version,
            title=draft.title,
            broken_checks=broken,
            override_reason=run.input["override"] if draft.fit_report.newly_broken else "",
        )


@transaction.atomic
def restore(old: Version, *, live: int, by: User, reason: str) -> Version:
    """Publish `old` again with the very fits that it had, provided that `live` still is the live version."""
    _require_reason(reason)
    if old.number == live:
        raise InputError(_("This version is already live."))
    knowledge = versions.load(old.number)
    version = versions.publish(
        knowledge, after=live, by=by, reason=reason, shipped_fingerprint=old.shipped_fingerprint, files=old.files
    )
    record(by, Action.PUBLISHED, f"version:{version.number}")
    earlier = Publication.objects.filter(version=old).first() or Publication()
    Publication.objects.create(
        version=version,
        restored_from=old,
        broken_checks=earlier.broken_checks,
        override_reason=earlier.override_reason,
    )
    return version


def _require_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError(_("Give a reason. It is kept with the version."))
