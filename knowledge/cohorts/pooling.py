"""Which counts go into an induction, so that no patient is in it twice."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.cohorts import released_cases
from knowledge.cohorts.models import Cohort
from knowledge.cohorts.stored import CohortGone, load_cases, stored_cohorts
from knowledge.learning.counts import CohortCounts, cohorts_of, count

UPLOADED = "Counted by the site, from cases uploaded there."
"""Added to a cohort's credit, so that a version tells a site's own count from the shipped one."""


@dataclass(frozen=True)
class Entry:
    """One cohort that can be pooled: stored cases, or counts whose cases this site does not have."""

    name: str
    fingerprint: str
    labelled: int
    stored: Cohort | None
    counts: CohortCounts | None
    """The shipped or earlier counts. Stored cases replace them."""
    shipped: bool
    in_use: bool
    """The knowledge base holds the counts of exactly these cases."""
    replaces_used: bool
    """The knowledge base holds the counts of an earlier cohort of this name, which these cases replace."""

    @property
    def ticked(self) -> bool:
        """Whether its box starts ticked. That of a stored cohort does, until an admin has pooled without it."""
        return self.in_use or self.replaces_used or bool(self.labelled and self.stored and not self.stored.passed_over)

    @property
    def key(self) -> str:
        """Its value in the form. Replacing the cohort changes it, so a form chooses only cases that it showed."""
        return f"{self.name}/{self.fingerprint}"


def entries(base: KnowledgeBase) -> list[Entry]:
    """Return every cohort that can be pooled, except the site's released cases.

    Where two share a name or a fingerprint, only one is offered. Stored cases come first, since they can be counted on
    today's bands. Shipped counts come next, since they may be newer than the copy in `base`.
    """
    shipped = cohorts_of(shipped_base())
    used = [counts for counts in cohorts_of(base) if counts.name != released_cases.NAME]

    def among(cohorts: Sequence[CohortCounts], name: str, fingerprint: str) -> CohortCounts | None:
        return next((each for each in cohorts if each.name == name or each.fingerprint == fingerprint), None)

    candidates: list[tuple[str, str, int, Cohort | None]] = [
        *((cohort.name, cohort.fingerprint, cohort.labelled, cohort) for cohort in stored_cohorts()),
        *((counts.name, counts.fingerprint, counts.total, None) for counts in (*shipped, *used)),
    ]
    found: list[Entry] = []
    for name, fingerprint, labelled, cohort in candidates:
        if not any(entry.name == name or entry.fingerprint == fingerprint for entry in found):
            ours, current = among(shipped, name, fingerprint), among(used, name, fingerprint)
            in_use = any(each.fingerprint == fingerprint for each in used)
            replaces = bool(current) and not in_use
            found.append(Entry(name, fingerprint, labelled, cohort, ours or current, bool(ours), in_use, replaces))
    return sorted(found, key=lambda entry: (not entry.shipped, entry.name))


def is_shipped(cohort: Cohort) -> bool:
    """Whether these cases stand for a cohort that Lexmed ships, and so come from another hospital."""
    return any(
        cohort.name == each.name or cohort.fingerprint == each.fingerprint for each in cohorts_of(shipped_base())
    )


def remember_choice(chosen: Collection[Entry]) -> None:
    numbers = [entry.stored.pk for entry in chosen if entry.stored]
    Cohort.objects.filter(pk__in=numbers).update(passed_over=False)
    Cohort.objects.exclude(pk__in=numbers).update(passed_over=True)


def wanted(base: KnowledgeBase, chosen: Collection[str]) -> list[Entry]:
    """Return the shipped cohorts and those whose keys are `chosen`. Raise CohortGone if a key is no longer offered."""
    offered = entries(base)
    if set(chosen) - {entry.key for entry in offered}:
        raise CohortGone
    return [entry for entry in offered if entry.shipped or entry.key in chosen]


def gather(base: KnowledgeBase, chosen: Collection[str], progress: Callable[[float], None]) -> list[CohortCounts]:
    """Return the counts of the shipped cohorts and of those whose keys are `chosen`. Stored cases are counted now."""
    cohorts = wanted(base, chosen)
    pooled = []
    for done, entry in enumerate(cohorts):
        progress(done / len(cohorts))
        if entry.stored:
            earlier = entry.counts.credit if entry.counts else ""
            credit = f"{earlier.removesuffix(UPLOADED).rstrip()} {UPLOADED}".lstrip()
            cases = load_cases(entry.stored, base.catalogue)
            pooled.append(count(cases, base.catalogue, entry.name, entry.fingerprint, credit))
        elif entry.counts:
            pooled.append(entry.counts)
    return pooled
