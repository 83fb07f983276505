"""The site's own released cases, counted so that no two versions differ by one patient.

Every recount takes in cases that were never counted before, and corrections, withdrawals and erasures take effect
only together with them. Whatever is added to or subtracted from earlier counts, those new cases stay mixed in.
"""

import hashlib
from collections.abc import Callable, Mapping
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
"""Counts are kept by outcome, so the only perforation among 20 new cases would show in full."""

Source = Callable[[Catalogue], Cases]

_sources: list[Source] = []


def register(source: Source) -> None:
    """`source` gives a row for each episode that is confirmed and released now. Its id never changes."""
    if source not in _sources:
        _sources.append(source)


@dataclass(frozen=True)
class Standing:
    counts: CohortCounts | None
    """After the step that is due, if one is."""
    waiting: int
    """Released cases that these counts do not take in yet."""
    step: int
    new_tokens: tuple[str, ...] = ()


def standing(catalogue: Catalogue) -> Standing:
    """What the local cohort would contribute now. Nothing is written until `take_step`."""
    last = LocalStep.objects.first()
    before = CohortCounts.from_json(last.counts) if last else None
    number = last.number if last else 0
    if not _sources:
        return Standing(before, 0, number)
    cases = Cases.concatenate([source(catalogue) for source in _sources])
    tokens = np.array([hashlib.sha256(key.encode()).hexdigest() for key in cases.ids], dtype=str)
    counted = set(CountedCase.objects.values_list("token", flat=True))
    new = np.array([token not in counted for token in tokens], dtype=bool) & cases.outcomes.any(axis=1)

    due = np.zeros(len(cases), dtype=bool)
    for rows in recorded_outcomes(cases, catalogue).values():
        if (rows & new).sum() >= PER_OUTCOME:
            due |= rows
    if (due & new).sum() < STEP:
        return Standing(before, int(new.sum()), number)
    counts = _updated(before, count(cases.take(due), catalogue, NAME, NAME))
    return Standing(counts, int((new & ~due).sum()), number + 1, tuple(tokens[due & new].tolist()))


def take_step(now: Standing) -> None:
    if not (now.new_tokens and now.counts):
        return
    try:
        with transaction.atomic():
            # Two concurrent steps could differ by a single case. The unique step number rejects the second.
            LocalStep.objects.create(number=now.step, counts=now.counts.to_json())
            CountedCase.objects.bulk_create((CountedCase(token=token) for token in now.new_tokens), batch_size=500)
    except IntegrityError:
        raise InputError(_("The local cases were counted by someone else just now. Try again.")) from None


def _updated(before: CohortCounts | None, recounted: CohortCounts) -> CohortCounts:
    """The recounted outcomes, and the others as they were.

    Pairs are dropped: with them, the only new patient in an age band would show with every finding.
    """
    if before is None:
        return replace(recounted, pairs={})

    def others(counts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {outcome: table for outcome, table in counts.items() if outcome not in recounted.cases}

    findings: dict[str, FindingCounts] = dict(recounted.findings)
    for name, old in before.findings.items():
        fresh = findings.get(name, replace(old, counts={}))
        same_states = (old.states, old.edges) == (fresh.states, fresh.edges)
        if same_states and (counts := {**others(old.counts), **fresh.counts}):
            findings[name] = replace(fresh, counts=counts)
    return replace(recounted, cases={**before.cases, **recounted.cases}, findings=findings, pairs={})
