"""Slow results that depend on nothing but their input, and so are worked out once for all tests."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from knowledge.base.files import fingerprint


def _shared(function, key):
    """Return the function with its results kept by `key`, which takes the same positional arguments."""
    results = {}

    def once(*arguments, **options):
        if (found := key(*arguments)) not in results:
            results[found] = function(*arguments, **options)
        return results[found]

    return once


def _content(knowledge):
    return fingerprint(knowledge.base), *(factor.table.tobytes() for factor in knowledge.model.conditionals())


@pytest.fixture(scope="session", autouse=True)
def _shared_turning_points():
    """Each draft and version measures where its advice turns, and many tests have ones with the same content."""
    from knowledge.synopsis import threshold_table
    from knowledge.synopsis.thresholds import Thresholds

    measure = _shared(Thresholds._measure, lambda self, *asked: (self._knowledge.derived(_content), asked))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Thresholds, "_measure", measure)
        patch.setattr(threshold_table, "courses", _shared(threshold_table.courses, _content))
        yield


@pytest.fixture(scope="session")
def _shared_jobs():
    from knowledge.changes.checks import check_draft
    from knowledge.clinical.checks import law_search
    from knowledge.engine import fit, smallest_widening
    from knowledge.learning.fitting import build
    from knowledge.learning.induction import induce

    def refitted(base, progress=None):
        return replace(build_once(base), base=base)

    build_once = _shared(partial(build, resamples=1), lambda base: base.rule_set())
    return SimpleNamespace(
        fit=_shared(fit, lambda rule_set: rule_set),
        smallest_widening=_shared(smallest_widening, lambda rule_set, fixed: (rule_set, frozenset(fixed))),
        build=refitted,
        induce=_shared(induce, lambda base, cohorts, _progress: (fingerprint(base), *(c.to_json() for c in cohorts))),
        check_draft=_shared(
            check_draft,
            lambda draft, earlier, _progress: (fingerprint(draft.base), fingerprint(earlier.base), law_search.PATIENTS),
        ),
    )


@pytest.fixture
def few_drawn_patients(monkeypatch, _shared_jobs):
    """Make a draft's jobs cheap: hardly any patients for the preview and the laws, one resample, and shared results.

    A test that is about the preview or the laws sets more patients again.
    """
    monkeypatch.setattr("knowledge.editing.preview.DRAWN", 2)
    monkeypatch.setattr("knowledge.clinical.checks.law_search.PATIENTS", 1)
    users = {
        "fit": ("editing.fit_job", "editing.workspace", "learning.fitting", "learning.induction"),
        "smallest_widening": ("editing.fit_job",),
        "build": ("editing.publishing", "editing.upgrade"),
        "induce": ("editing.fit_job", "editing.learning"),
        "check_draft": ("editing.fit_job",),
    }
    for name, modules in users.items():
        for module in modules:
            monkeypatch.setattr(f"knowledge.{module}.{name}", getattr(_shared_jobs, name))
