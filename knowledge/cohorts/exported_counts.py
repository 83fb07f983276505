"""Keeps the pair counts of a site's own cohorts out of exported knowledge.

With them, the only patient in an age band could be read off with every finding.
"""

from collections.abc import Mapping
from dataclasses import replace

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.cohorts.pooling import UPLOADED
from knowledge.learning.counts import CohortCounts


def without_own_pairs(files: Mapping[str, str]) -> dict[str, str]:
    """Return a version's or draft's files as they may leave the site."""
    return {path: _for_export(text) if path.startswith("counts/") else text for path, text in files.items()}


def with_own_pairs(imported: KnowledgeBase, live: KnowledgeBase) -> KnowledgeBase:
    """Return the imported base with the pairs that an export took out of the live version's counts."""
    whole = {_for_export(text): text for text in live.counts.values()}
    return replace(imported, counts={name: whole.get(text, text) for name, text in imported.counts.items()})


def _for_export(text: str) -> str:
    counts = CohortCounts.from_json(text)
    is_shipped = counts.name in shipped_base().counts and not counts.credit.endswith(UPLOADED)
    return text if is_shipped or not counts.pairs else replace(counts, pairs={}).to_json()
