"""Newer shipped knowledge: published at once where a site has changed nothing, else carried over into a draft."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge import appendicitis, versions
from knowledge.base.files import fingerprint, write_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.parts import Key, assemble, split
from knowledge.changes.reconcile import with_whole_matrices, without_unusable
from knowledge.editing import drafts
from knowledge.editing.models import Draft, ShippedCopy
from knowledge.editing.rebase import Sides
from knowledge.jobs.queue import enqueue
from knowledge.jobs.run import Run
from knowledge.learning.fitting import build
from knowledge.models import Job, Version

JOB = "take_over_shipped"
TOLD_FOR = timedelta(days=14)
"""For this long, physicians are told that an upgrade has published new knowledge."""


def upgrade_sides(live: Version) -> Sides | None:
    """Return the sides for merging the shipped knowledge into the live version, or None if it is not newer."""
    ancestor = _outdated_ancestor(live)
    return Sides.of(ancestor, drafts.base_of(live), appendicitis.shipped_base()) if ancestor else None


def _outdated_ancestor(live: Version) -> KnowledgeBase | None:
    """Return the shipped knowledge that the live version descends from, or None if this release ships the same."""
    if live.shipped_fingerprint == appendicitis.shipped_fingerprint():
        return None
    ancestor = drafts.base_of(
        ShippedCopy.objects.filter(pk=live.shipped_fingerprint).first()
        or Version.objects.filter(fingerprint=live.shipped_fingerprint).first()
        or Version.objects.earliest("number")
    )
    # A release may lay the same knowledge out differently, which changes a stored fingerprint and nothing else.
    return None if ancestor == appendicitis.shipped_base() else ancestor


def carried_over(sides: Sides, yielded: Collection[Key]) -> tuple[KnowledgeBase, list[str], bool]:
    """Return the merged base, the labels of the shipped parts that do not fit it, and whether to induce it again."""
    merged = sides.merged(yielded)
    parts, left_out = without_unusable(merged.parts, split(sides.ours))
    return assemble(with_whole_matrices(parts)), left_out, merged.adapt


@transaction.atomic
def start_upgrade(live: Version, sides: Sides, yielded: Collection[Key], *, by: User | None) -> tuple[Draft, list[str]]:
    base, left_out, adapt = carried_over(sides, yielded)
    descent, title = _keep_shipped().fingerprint, _("Newer shipped knowledge")
    return drafts.start(
        base, version=live.number, title=title, by=by, shipped_fingerprint=descent, adapt=adapt
    ), left_out


def decline() -> None:
    ShippedCopy.objects.filter(pk=_keep_shipped().pk).update(declined=True)


def _keep_shipped() -> ShippedCopy:
    files = write_base(appendicitis.shipped_base())
    return ShippedCopy.objects.get_or_create(pk=appendicitis.shipped_fingerprint(), defaults={"files": files})[0]


def undecided(live: Version | None) -> bool:
    """Return whether newer knowledge is shipped that no admin has published or declined."""
    if live is None or live.shipped_fingerprint == appendicitis.shipped_fingerprint():
        return False
    declined = ShippedCopy.objects.filter(pk=appendicitis.shipped_fingerprint(), declined=True)
    return not declined.exists() and _outdated_ancestor(live) is not None


def ensure_offered() -> Job | None:
    """Return the job that takes newer shipped knowledge over, queued if need be. It is called at each start.

    None means that there is nothing newer, or that it was already offered.
    """
    if (
        not undecided(Version.objects.first())
        or ShippedCopy.objects.filter(pk=appendicitis.shipped_fingerprint()).exists()
    ):
        return None
    earlier = Job.objects.filter(kind=JOB).order_by("pk").last()
    return earlier if earlier and earlier.pending else enqueue(JOB)


def take_over_shipped(run: Run) -> None:
    live = Version.objects.latest("number")
    if (untouched := _outdated_ancestor(live)) is None:
        return
    site, shipped = drafts.base_of(live), appendicitis.shipped_base()
    sides = Sides.of(untouched, site, shipped)
    # Saying which shipped setting the site is does not make the knowledge its own.
    setting = site.default_setting
    offered = all(setting in [each.name for each in base.settings] for base in (untouched, shipped))
    if offered and setting != untouched.default_setting:
        untouched, shipped = (replace(base, default_setting=setting) for base in (untouched, shipped))
    if fingerprint(site) != fingerprint(untouched):
        with run.finishing():
            start_upgrade(live, sides, (), by=None)
        return
    knowledge = build(shipped, progress=run.progress)
    with run.finishing():
        versions.publish(knowledge, after=live.number, by=None, reason="", shipped_fingerprint=_keep_shipped().pk)


def notice_for_physicians() -> str:
    live = Version.objects.defer("files").first()
    if undecided(live):
        return _(
            "This advice comes from older knowledge than this release of Lexmed ships, and may be less safe. "
            "A knowledge admin has yet to review the newer one."
        )
    if live and live.number > 1 and live.published_by_id is None and timezone.now() - live.published_at < TOLD_FOR:
        day = date_format(timezone.localtime(live.published_at), "DATE_FORMAT")
        message = _(
            "On %(day)s an upgrade published new knowledge as version %(number)d. Its advice can differ from before."
        )
        return message % {"day": day, "number": live.number}
    return ""
