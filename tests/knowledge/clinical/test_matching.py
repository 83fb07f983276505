"""The matcher, against criteria that are read one patient and one condition at a time."""

import numpy as np
import pytest

from knowledge.clinical.checks.awkward_patients import awkward_patients
from knowledge.clinical.matching.matcher import Matcher
from knowledge.clinical.matching.patient_sets import as_indices, as_masks, as_sets


def condition_holds(catalogue, cases, row, condition):
    """Return whether it surely holds, and whether it possibly does."""
    finding, test, value = catalogue.finding(condition.finding), condition.test, condition.value
    if test == "unobtainable":
        return False, False
    if not cases.examined(finding.name)[row]:
        return (test in ("missing", "is_not"),) * 2
    if test in ("missing", "entered"):
        return (test == "entered",) * 2
    if test in ("is", "is_not"):
        return ((finding.states[cases.values[finding.name][row]] == value) == (test == "is"),) * 2
    ends = [limit[row] for limit in cases.limits(finding)]
    met = [{"below": end < value, "from": end >= value, "above": end > value}[test] for end in ends]
    return any(met) if condition.by_range else all(met), any(met)


def criteria_hold(criteria, truth, layer):
    required = [truth[part][layer] for part in (*criteria.all_of, *criteria.when)]
    alternatives = [truth[part][layer] for part in (*criteria.any_of, *criteria.any_when)]
    excepted = any(truth[name][1 - layer] for name in criteria.unless)
    return all(required) and (any(alternatives) or not alternatives) and not excepted


def test_everyone_meets_the_criteria_that_a_plain_reading_gives(shipped):
    base = shipped.base
    cases = awkward_patients(shipped, 100, np.random.default_rng(0))[0]
    criteria = [*base.guards, *base.tests, *base.must_not_miss, *base.differential.diseases]
    conditions = {condition for each in (*base.situations, *criteria) for condition in each.conditions}
    expected = []
    for row in range(len(cases)):
        truth = {condition: condition_holds(base.catalogue, cases, row, condition) for condition in conditions}
        for situation in base.situations:
            truth[situation.name] = [criteria_hold(situation, truth, layer) for layer in (0, 1)]
        expected.append([[criteria_hold(each, truth, layer) for layer in (0, 1)] for each in criteria])
    surely, possibly = np.array(expected).T
    matcher = Matcher(base, base.situations, criteria)
    assert (matcher.masks(cases, criteria) == surely).all()
    assert (matcher.masks(cases, criteria, possibly=True) == possibly).all()
    assert (surely != possibly).any()


@pytest.mark.parametrize("count", [0, 1, 8, 65])
def test_a_set_has_the_bit_of_each_of_its_patients(count):
    masks = np.random.default_rng(count).random((3, count)) < 0.4
    sets = as_sets(masks)
    assert sets == [sum(2**row for row in np.flatnonzero(mask).tolist()) for mask in masks]
    assert as_masks(sets, count).tolist() == masks.tolist()
    first = [next((key for key in (2, 0) if masks[key, row]), -1) for row in range(count)]
    assert as_indices({2: sets[2], 0: sets[0]}, count).tolist() == first
