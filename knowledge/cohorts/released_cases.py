"""Counts the site's own released cases, the local cohort, so that no two versions differ by one patient.

New cases are added in steps: at least STEP at once, and at least PER_OUTCOME for each outcome that gains any. Every
call counts all cases again. If a correction, withdrawal or erasure has changed the counts of an outcome that gains no
cases, subtraction would show that patient, so the whole cohort is left out.
"""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.cohorts.checking import recorded_outcomes
from knowledge.cohorts.models import CountedCase, LocalStep
from knowledge.errors import InputError
from knowledge.learning.counts import CohortCounts, FindingCounts, count

NAME = "local"
STEP = 20
PER_OUTCOME = 5
"""Counts are kept by outcome. Without this minimum, the only perforation among 20 new cases would show in full."""

Source = Callable[[Catalogue], Cases]

_sources: list[Source] = []


def register(source: Source) -> None:
    """Add a function that returns a case for each confirmed, released episode, under an id that never changes."""
    if source not in _sources:
        _sources.append(source)


@dataclass(frozen=True)
class Standing:
    """What the local cohort would contribute if it were pooled now."""

    counts: CohortCounts | None
    """They include the new cases if there are enough for a step. None means that nothing can be pooled."""
    waiting: int
    """Released cases that these counts do not take in yet."""
    step: int
    """The number of the `LocalStep` that these counts belong to."""
    new_tokens: tuple[str, ...] = ()
    """The hashed ids of the cases that these counts include for the first time."""
    left_out: bool = False
    """There are no counts, as fresh ones could be subtracted from earlier ones to show a patient."""


def standing(catalogue: Catalogue) -> Standing:
    """Return what the local cohort would contribute now. Nothing is written until `take_step`."""
    last = LocalStep.objects.first()
    before = CohortCounts.from_json(last.counts) if last else None
    number = last.number if last else 0
    if not _sources:
        return Standing(None, 0, number)
    cases = Cases.concatenate([source(catalogue) for source in _sources])
    tokens = np.array([hashlib.sha256(key.encode()).hexdigest() for key in cases.ids], dtype=str)
    counted = set(CountedCase.objects.values_list("token", flat=True))
    new = np.array([token not in counted for token in tokens], dtype=bool) & cases.outcomes.any(axis=1)

    groups = recorded_outcomes(cases, catalogue)
    due = {outcome: rows for outcome, rows in groups.items() if (rows & new).sum() >= PER_OUTCOME}
    if sum((rows & new).sum() for rows in due.values()) < STEP:
        due = {}
    taken = cases.outcomes.any(axis=1) & ~new
    for rows in due.values():
        taken |= rows
    if not taken.any():
        return Standing(None, int(new.sum()), number)
    counts = _without_telling(count(cases.take(taken), catalogue, NAME, NAME), before, due)
    if counts is None:
        return Standing(None, int(new.sum()), number, left_out=True)
    return Standing(counts, int((new & ~taken).sum()), number + bool(due), tuple(tokens[taken & new].tolist()))


def take_step(now: Standing) -> None:
    """Store that the new cases of `now` have been counted, if it has any."""
    if not (now.new_tokens and now.counts):
        return
    try:
        with transaction.atomic():
            # Two concurrent steps could differ by a single case. The unique step number rejects the second.
            LocalStep.objects.create(number=now.step, counts=now.counts.to_json())
            CountedCase.objects.bulk_create((CountedCase(token=token) for token in now.new_tokens), batch_size=500)
    except IntegrityError:
        raise InputError(_("The local cases were counted by someone else just now. Try again.")) from None


def _without_telling(fresh: CohortCounts, before: CohortCounts | None, due: Collection[str]) -> CohortCounts | None:
    """Return the part of the fresh counts that reveals no patient, or None if no part is safe.

    `due` names the outcomes that gain new cases. The counts of any other must be as they were `before`. An outcome that
    has shrunk to a few patients gives only their number. Counts of pairs are dropped: with them, the only new patient
    in an age band would show with every finding.
    """
    resting = {outcome for outcome, total in fresh.cases.items() if outcome not in due and total >= PER_OUTCOME}
    if any(before is None or before.cases.get(outcome) != fresh.cases[outcome] for outcome in resting):
        return None
    findings: dict[str, FindingCounts] = {}
    for name, now in fresh.findings.items():
        old = before.findings.get(name) if before else None
        earlier = old.counts if old and (old.states, old.edges) == (now.states, now.edges) else {}
        compared = resting & earlier.keys()
        if not all(
            np.array_equal(earlier[outcome], now.counts.get(outcome, 0 * earlier[outcome])) for outcome in compared
        ):
            return None
        if shown := {outcome: table for outcome, table in now.counts.items() if outcome in due or outcome in compared}:
            findings[name] = replace(now, counts=shown)
    return replace(fresh, findings=findings, pairs={})
