"""Taking in released outcomes in steps, as pooling does.

Every figure is of whole batches. A batch in which a case was corrected, withdrawn or erased is left out. Its other
cases return with the next step, mixed with cases that were never counted.
"""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
from django.db import IntegrityError, transaction

from knowledge.calibration.models import Batch
from knowledge.cohorts.released_cases import STEP


def counted_periods(contents: Mapping[str, str], periods: Mapping[str, int]) -> dict[str, int]:
    """Take the step that is due, and return the period in which each case counts. The others have to wait.

    Both arguments are by the id of each case with an outcome. A content is a text that changes whenever its case does.
    """
    ids = {_digest([key]): key for key in contents}

    def digest_of(tokens: Iterable[str]) -> str:
        return _digest(contents[ids[token]] if token in ids else "" for token in tokens)

    batches = list(Batch.objects.order_by("number"))
    whole = [batch for batch in batches if batch.digest == digest_of(batch.tokens)]
    seen, counted = ({token for batch in some for token in batch.tokens} for some in (batches, whole))
    new = sorted(ids.keys() - seen, key=lambda token: (periods[ids[token]], token))
    if len(new) >= STEP:
        groups = [group.tolist() for group in np.array_split(np.array(new), len(new) // STEP)]
        groups[0] += sorted(ids.keys() & seen - counted)
        added = [
            Batch(number, tokens, digest_of(tokens), sorted(periods[ids[t]] for t in tokens)[len(tokens) // 2])
            for number, tokens in enumerate(groups, len(batches))
        ]
        try:
            with transaction.atomic():
                Batch.objects.bulk_create(added)
                broken = {batch.number for batch in batches} - {batch.number for batch in whole}
                Batch.objects.filter(number__in=broken).update(digest="")
        except IntegrityError:
            # Another job took this step first, and two steps could differ by a single case.
            return counted_periods(contents, periods)
        whole += added
    return {ids[token]: batch.period for batch in whole for token in batch.tokens}


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()
