"""Patients at the time when a test's result comes in."""

from dataclasses import replace

import numpy as np

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.cases import Cases


def awaiting_result(base: KnowledgeBase, test: DiagnosticTest, cases: Cases) -> Cases:
    """Return the patients with their durations counted on, and without the earlier result of a repeated test."""
    restarts = np.ones(len(cases), dtype=bool)
    for name in base.outranking(test):
        restarts &= ~cases.examined(name)
    # A test with an action of its own is a re-examination, the only kind that is done more than once.
    cases = cases.without(test.reveals[:1] if test.action else ())
    cases = cases.blanked(set(test.starts).difference(test.advances), restarts)
    values = dict(cases.values)
    for name in dict.fromkeys((*test.starts, *test.advances)):
        unknown = test.duration_after(name, None)
        before = values.get(name, np.full(len(cases), np.nan))
        after = np.where(np.isnan(before), np.nan if unknown is None else unknown, before + test.hours)
        values[name] = after if name in test.advances else np.where(restarts, after, before)
    return replace(cases, values=values)
