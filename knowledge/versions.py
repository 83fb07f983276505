"""Publishing knowledge, and loading what was published."""

from collections.abc import Mapping
from functools import lru_cache

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.base.files import hash_files, write_base
from knowledge.base.formats import read_as_stored
from knowledge.base.knowledge_base import Knowledge
from knowledge.engine import Model
from knowledge.errors import InputError
from knowledge.jobs.queue import enqueue
from knowledge.models import Fit, Job, Version

FIRST_BUILD = "build_shipped"


class NothingPublished(InputError):
    def __init__(self) -> None:
        super().__init__(_("The knowledge is still being built. Try again in a moment."))


class Overtaken(InputError):
    def __init__(self) -> None:
        super().__init__(_("Another version was published in the meantime. Nothing was changed."))


def live_number() -> int:
    """Return the live version's number, or 0 before anything is published."""
    return Version.objects.values_list("number", flat=True).first() or 0


def live() -> Knowledge:
    """The knowledge to answer from. Call it once for an answer, so that no answer mixes two versions."""
    newest = Version.objects.values_list("number", "fingerprint").first()
    if newest is None:
        raise NothingPublished
    return _load(*newest)


def load(number: int) -> Knowledge:
    return _load(*Version.objects.values_list("number", "fingerprint").get(number=number))


@lru_cache(maxsize=16)
def _load(number: int, fingerprint: str) -> Knowledge:
    version = Version.objects.get(number=number, fingerprint=fingerprint)
    fits = [Model.from_bytes(bytes(fit.arrays)) for fit in version.fits.all()]
    return Knowledge.of_fits(read_as_stored(version.files), fits, str(number), fingerprint)


def publish(
    knowledge: Knowledge,
    *,
    after: int,
    by: User | None,
    reason: str,
    shipped_fingerprint: str,
    files: Mapping[str, str] | None = None,
) -> Version:
    """Store fitted knowledge as the next version. Raise `Overtaken` unless version `after` is still the live one.

    To restore an old version, pass its `files`, which are then stored unchanged.
    """
    files = files or write_base(knowledge.base)
    arrays = [model.to_bytes() for model in knowledge.fits]
    with transaction.atomic():
        if live_number() != after:
            raise Overtaken
        try:
            version = Version.objects.create(
                number=after + 1,
                files=files,
                fingerprint=hash_files(files),
                shipped_fingerprint=shipped_fingerprint,
                published_by=by,
                reason=reason,
            )
        except IntegrityError:
            raise Overtaken from None
        Fit.objects.bulk_create(Fit(version=version, number=n, arrays=data) for n, data in enumerate(arrays))
    return version


def ensure_first_version() -> Job | None:
    """Return the job that builds the first version, and queue it if need be. Return None once a version exists."""
    if live_number():
        return None
    earlier = Job.objects.filter(kind=FIRST_BUILD).order_by("pk").last()
    return earlier if earlier and earlier.pending else enqueue(FIRST_BUILD)
