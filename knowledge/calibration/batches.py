"""Admits released outcomes to the comparisons in batches, so that no two comparisons differ by one patient.

Every figure rests on whole batches. A batch in which a case was corrected, withdrawn or erased is left out. Its other
cases return when the next batch is made, mixed with cases that were never counted. A case is stored only as a token,
the hash of its id.
"""

import hashlib
from collections.abc import Iterable, Mapping
from statistics import median_high

import numpy as np
from django.db import IntegrityError, transaction

from knowledge.calibration.models import Batch
from knowledge.cohorts.released_cases import STEP


def counted_periods(contents: Mapping[str, str], periods: Mapping[str, int]) -> dict[str, int]:
    """Make new batches if enough new cases wait, and return the quarter of each case that is in an intact batch.

    Both arguments are keyed by the ids of the cases with an outcome. `contents` has a text that changes whenever its
    case does, and `periods` has the case's own quarter.
    """
    ids = {_digest([key]): key for key in contents}

    def digest_of(tokens: Iterable[str]) -> str:
        return _digest(contents[ids[token]] if token in ids else "" for token in tokens)

    batches = list(Batch.objects.order_by("number"))
    whole = [batch for batch in batches if batch.digest == digest_of(batch.tokens)]
    seen = {token for batch in batches for token in batch.tokens}
    counted = {token for batch in whole for token in batch.tokens}
    new = sorted(ids.keys() - seen, key=lambda token: (periods[ids[token]], token))
    if len(new) >= STEP:
        groups = [group.tolist() for group in np.array_split(np.array(new), len(new) // STEP)]
        from_broken_batches = (ids.keys() & seen) - counted
        groups[0] += sorted(from_broken_batches)
        added = [
            Batch(number, tokens, digest_of(tokens), median_high(periods[ids[token]] for token in tokens))
            for number, tokens in enumerate(groups, len(batches))
        ]
        try:
            with transaction.atomic():
                Batch.objects.bulk_create(added)
                broken = {batch.number for batch in batches} - {batch.number for batch in whole}
                Batch.objects.filter(number__in=broken).update(digest="")
        except IntegrityError:
            # Another job made these batches first, and two sets of them could differ by a single case.
            return counted_periods(contents, periods)
        whole += added
    return {ids[token]: batch.period for batch in whole for token in batch.tokens}


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()
