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
    replaces_used: bool
    """The knowledge holds the counts of the cases that these have replaced."""

    @property
    def ticked(self) -> bool:
        """A stored cohort is offered ticked until an admin has pooled without it."""
        return self.in_use or self.replaces_used or bool(self.labelled and self.stored and not self.stored.passed_over)

    @property
    def key(self) -> str:
        """Changes when the cohort is replaced, so that a form cannot choose other cases than it showed."""
        return f"{self.name}/{self.fingerprint}"


def entries(base: KnowledgeBase) -> list[Entry]:
    """Every cohort but the local one. Of two with one name or fingerprint, the first of these is offered.

    Stored cases can be counted on today's bands, and shipped counts may be newer than the base's copy of them.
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
    offered = entries(base)
    if set(chosen) - {entry.key for entry in offered}:
        raise CohortGone
    return [entry for entry in offered if entry.shipped or entry.key in chosen]


def gather(base: KnowledgeBase, chosen: Collection[str], progress: Callable[[float], None]) -> list[CohortCounts]:
    """The shipped cohorts and the chosen ones, by their keys."""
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
