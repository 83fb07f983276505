"""The shipped knowledge keeps its laws, and the check of each law can fail."""

from dataclasses import replace
from functools import cache

import pytest

from knowledge.base.criteria import Condition
from knowledge.base.formats import read_as_stored
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.laws import Laws
from knowledge.clinical.checks import law_search
from knowledge.clinical.checks.pathway_checks import pathway_checks
from knowledge.engine import fit
from tests.support.released import released_files

pytestmark = pytest.mark.slow

SHORTAGES = [(), (), ("ct", "mri")]


def test_the_shipped_knowledge_keeps_its_laws_and_has_no_conflict_in_a_stage(shipped, monkeypatch):
    monkeypatch.setattr(law_search, "PATIENTS", 1000)
    checks = list(pathway_checks(Knowledge(shipped.base, shipped.model)))
    assert [(check.name, check.detail) for check in checks if not check.passed] == []
    assert sum(check.name.startswith("law:") for check in checks) == 11


@cache
def released():
    base = read_as_stored(released_files("0.2.0"))
    return Knowledge(base, fit(base.rule_set()))


def test_release_0_2_0_breaks_every_law_that_it_was_not_checked_for(shipped):
    base = replace(released().base, laws=shipped.base.laws.fitted_to(released().catalogue))
    found = law_search.search(Knowledge(base, released().model), 1500, SHORTAGES)
    kept = ["worse_is_never_milder", "named_disease_is_treated"]
    assert [each.law.name for each in found if not each.count] == kept
    smallest = {each.law.name: each.smallest for each in found}["shown_is_treated"]
    assert len(smallest.cases.readings(base.catalogue, 0)) == 1


def without_guard(name):
    return lambda base: replace(base, guards=tuple(guard for guard in base.guards if guard.name != name))


def with_guard(condition, **effects):
    return lambda base: replace(
        base, guards=(*base.guards, Guard("planted", {"en": "Planted."}, all_of=(condition,), **effects))
    )


def without_completion(base):
    findings = tuple(replace(finding, completion={}) for finding in base.catalogue.findings)
    return replace(base, catalogue=replace(base.catalogue, findings=findings))


@pytest.mark.parametrize(
    ("law", "plant"),
    [
        ("worse_is_never_milder", with_guard(Condition("crp", "below", 5), withholds=("home",))),
        ("no_dead_end", with_guard(Condition("age", "from", 30), stage="outside", advises="further_workup")),
        ("no_home_on_a_blank", without_guard("findings_for_home")),
        ("no_home_on_a_blank", without_completion),
        ("plans_end", without_guard("observation_over")),
        ("the_ill_stay", without_guard("ill")),
    ],
)
def test_a_planted_fault_breaks_its_law(shipped, law, plant):
    laws = shipped.base.laws
    base = replace(
        plant(shipped.base), laws=Laws(tuple(each for each in laws.laws if each.name == law), laws.situations)
    )
    (found,) = law_search.search(Knowledge(base, shipped.model), 600, [()])
    assert found.count
    assert found.smallest.breaches(found.law).all()
