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
        assert options.keys() <= {"progress"}, "other options would have to be part of the key"
        if (found := key(*arguments)) not in results:
            results[found] = function(*arguments, **options)
        return results[found]

    return once


def _base_and_model(knowledge):
    return fingerprint(knowledge.base), *(factor.table.tobytes() for factor in knowledge.model.conditionals())


@pytest.fixture(scope="session")
def _shared_work():
    from knowledge.changes.checks import check_draft
    from knowledge.clinical.checks import law_search
    from knowledge.engine import fit, smallest_widening
    from knowledge.learning.fitting import build
    from knowledge.learning.induction import induce
    from knowledge.synopsis.thresholds import Thresholds
    from knowledge.synopsis.turning_advice import courses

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
        courses=_shared(courses, _base_and_model),
        measure=_shared(Thresholds._measure, lambda self, *asked: (self._knowledge.derived(_base_and_model), asked)),
    )


@pytest.fixture
def few_drawn_patients(monkeypatch, _shared_work):
    """Make a draft's jobs cheap: hardly any patients for the preview and the laws, one resample, and shared results.

    A test that is about the preview or the laws sets more patients again. A test that patches how fits, checks or
    thresholds are worked out must do without this fixture, or it may get another test's result.
    """
    monkeypatch.setattr("knowledge.editing.preview.DRAWN", 2)
    monkeypatch.setattr("knowledge.clinical.checks.law_search.PATIENTS", 1)
    monkeypatch.setattr("knowledge.synopsis.thresholds.Thresholds._measure", _shared_work.measure)
    users = {
        "fit": ("editing.fit_job", "editing.workspace", "learning.fitting", "learning.induction"),
        "smallest_widening": ("editing.fit_job",),
        "build": ("editing.publishing", "editing.upgrade"),
        "induce": ("editing.fit_job", "editing.learning"),
        "check_draft": ("editing.fit_job",),
        "courses": ("synopsis.threshold_table",),
    }
    for name, modules in users.items():
        for module in modules:
            monkeypatch.setattr(f"knowledge.{module}.{name}", getattr(_shared_work, name))
