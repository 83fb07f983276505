"""Starting, changing and discarding drafts. Each write checks the revision it builds on, and queues a fit."""

from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.base.files import write_base
from knowledge.base.formats import read_for_editing
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.editing.models import MAX_TITLE, Draft, ShippedCopy, Step
from knowledge.engine import Model
from knowledge.errors import InputError
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.models import Job, Version

UNDO_STEPS = 20
KEEP_CLOSED = timedelta(days=7)


class Stale(InputError):
    def __init__(self) -> None:
        super().__init__(_("The draft was changed in the meantime, so this was not done. Look at it and try again."))


def open_drafts() -> QuerySet[Draft]:
    return Draft.objects.filter(closed=False)


def base_of(stored: Draft | Step | Version | ShippedCopy) -> KnowledgeBase:
    """Return the stored knowledge base as a draft of it would start.

    In files of format 1, that makes guards withhold whole dispositions. To get a version exactly as it advises, use
    `versions.load`.
    """
    return _read(tuple(sorted(stored.files.items())))


@lru_cache(maxsize=16)
def _read(files: tuple[tuple[str, str], ...]) -> KnowledgeBase:
    return read_for_editing(dict(files))


def knowledge_of(draft: Draft) -> Knowledge | None:
    """Return the draft with its model, or None until this revision is fitted. The result is cached across requests."""
    return _fitted(tuple(sorted(draft.files.items())), bytes(draft.arrays)) if draft.arrays else None


@lru_cache(maxsize=4)
def _fitted(files: tuple[tuple[str, str], ...], arrays: bytes) -> Knowledge:
    return Knowledge(_read(files), Model.from_bytes(arrays))


def files_of(base: KnowledgeBase) -> dict[str, str]:
    """Return the base as text files, after reading them back once: unreadable ones would lock the admin out."""
    files = write_base(base)
    _read(tuple(sorted(files.items())))
    return files


@transaction.atomic
def start(
    base: KnowledgeBase,
    *,
    version: int,
    title: str,
    by: User | None,
    shipped_fingerprint: str = "",
    adapt: bool = False,
) -> Draft:
    """Return a new draft of `base`, which derives from this version. Asking twice gives the same untouched draft."""
    files, parent = files_of(base), Version.objects.defer("files").get(number=version)
    fields = {
        "title": title[:MAX_TITLE],
        "based_on": parent,
        "changed_by": by,
        "shipped_fingerprint": shipped_fingerprint or parent.shipped_fingerprint,
    }
    for twin in open_drafts().filter(revision=1, **fields):
        if twin.files == files:
            return twin
    draft = Draft.objects.create(files=files, adapting=adapt, **fields)
    draft.fit_job = _queue_work(draft, draft.revision, adapt)
    draft.save(update_fields=["fit_job"])
    return draft


@transaction.atomic
def change(
    draft: Draft, base: KnowledgeBase, *, revision: int, by: User, request: str = "", adapt: bool = False
) -> None:
    """Make `base` the draft's next revision, provided that `revision` is still its current one.

    With `adapt`, a job first induces the rules again, so that the induced ones give way to the others.
    """
    require_revision(draft, revision)
    step, files = _step(draft, by), files_of(base)
    if files == step.files and not adapt:
        return
    _advance(draft, files, by, last_request=request, adapting=adapt or step.adapting)
    draft.steps.filter(undone=True).delete()
    step.save()
    draft.steps.filter(pk__in=list(draft.steps.values_list("pk", flat=True)[UNDO_STEPS:])).delete()


def _step(draft: Draft, author: User | None, *, undone: bool = False) -> Step:
    return Step(
        draft=draft, revision=draft.revision, files=draft.files, adapting=draft.adapting, author=author, undone=undone
    )


def next_step(draft: Draft, *, redo: bool) -> Step:
    step = draft.steps.filter(undone=redo).first()
    if step is None:
        raise InputError(_("There is nothing to redo.") if redo else _("There is nothing to undo."))
    return step


@transaction.atomic
def return_to(draft: Draft, step: Step, *, revision: int, by: User, request: str = "") -> None:
    """Undo or redo. The revision that is left becomes the step that leads back."""
    require_revision(draft, revision)
    back = _step(draft, step.author, undone=not step.undone)
    _advance(draft, step.files, by, last_request=request, adapting=step.adapting)
    step.delete()
    back.save()


@transaction.atomic
def move(draft: Draft, base: KnowledgeBase, *, onto: Version, shipped_fingerprint: str, by: User, adapt: bool) -> None:
    """Base the draft on a newer version. Its undo steps are deleted, since returning to one would undo that version."""
    fields: dict[str, Any] = {"based_on": onto, "shipped_fingerprint": shipped_fingerprint, "last_request": ""}
    _advance(draft, files_of(base), by, adapting=adapt or draft.adapting, **fields)
    draft.steps.all().delete()


def take_induced(draft: Draft, base: KnowledgeBase) -> None:
    """Store the result of inducing again. It adds no undo step: an undo takes back the change that called for it."""
    _advance(draft, files_of(base), draft.changed_by, adapting=False, induced=True)


@transaction.atomic
def fit_again(draft: Draft, *, revision: int) -> None:
    """Queue the fit again, if it was interrupted or given up."""
    require_revision(draft, revision)
    if draft.report is None and not (draft.fit_job and draft.fit_job.pending):
        write(draft, fit_job=_queue_work(draft, draft.revision, draft.adapting))


@transaction.atomic
def discard(draft: Draft, *, revision: int) -> None:
    require_revision(draft, revision)
    _withdraw_jobs(draft)
    write(draft, closed=True, changed_at=timezone.now())


def purge_closed() -> None:
    Draft.objects.filter(closed=True, changed_at__lt=timezone.now() - KEEP_CLOSED).delete()


def is_current(draft: Draft, revision: int) -> bool:
    """Return whether a page that showed this revision has missed nobody's change. An induction since does not count."""
    only_induced_since = draft.induced and revision == draft.revision - 1
    return (revision == draft.revision or only_induced_since) and not draft.closed


def require_revision(draft: Draft, revision: int) -> None:
    if not is_current(draft, revision):
        raise Stale


def at_revision(number: int, revision: int) -> Draft:
    draft = open_drafts().filter(pk=number, revision=revision).first()
    if draft is None:
        raise Stale
    return draft


def write(draft: Draft, **fields: Any) -> None:
    """Save these fields, or raise Stale if the revision has moved on. Of two racing writers only the first succeeds."""
    if not open_drafts().filter(pk=draft.pk, revision=draft.revision).update(**fields):
        raise Stale
    for name, value in fields.items():
        setattr(draft, name, value)


def _advance(
    draft: Draft, files: Mapping[str, str], by: User | None, *, adapting: bool, induced: bool = False, **fields: Any
) -> None:
    """Make these files the next revision, drop what was computed for the last one, and queue the new job."""
    _withdraw_jobs(draft)
    revision = draft.revision + 1
    write(
        draft,
        files=files,
        revision=revision,
        changed_by=by,
        changed_at=timezone.now(),
        arrays=None,
        report=None,
        adapting=adapting,
        induced=induced,
        fit_job=_queue_work(draft, revision, adapting),
        preview_job=None,
        publish_job=None,
        **fields,
    )


def _queue_work(draft: Draft, revision: int, adapting: bool) -> Job:
    return enqueue("induce_draft" if adapting else "fit_draft", draft=draft.pk, revision=revision)


def _withdraw_jobs(draft: Draft) -> None:
    """Stop the draft's jobs.

    Call it before writing the draft. A finishing job also locks its own row first, so the two cannot deadlock.
    """
    numbers = [number for number in (draft.fit_job_id, draft.preview_job_id, draft.publish_job_id) if number]
    for job in Job.objects.filter(pk__in=numbers).order_by("pk"):
        withdraw(job, _("The draft was changed."))
