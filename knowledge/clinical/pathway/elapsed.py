"""Patients at the time when a test's result comes in."""

from dataclasses import replace

import numpy as np

from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.cases import Cases


def awaiting_result(test: DiagnosticTest, cases: Cases) -> Cases:
    """Return the patients with their durations counted on, and without the earlier result of a repeated test."""
    cases = cases.without([*test.reveals[: bool(test.action)], *set(test.starts).difference(test.advances)])
    values = dict(cases.values)
    for name in dict.fromkeys((*test.starts, *test.advances)):
        unknown = test.duration_after(name, None)
        before = values.get(name, np.full(len(cases), np.nan))
        values[name] = np.where(np.isnan(before), np.nan if unknown is None else unknown, before + test.hours)
    return replace(cases, values=values)
