import json
from dataclasses import replace

import numpy as np
import pytest

from knowledge.clinical.cases import Cases
from knowledge.clinical.explanation.rarity import rarity
from knowledge.clinical.synthetic import draw_cases
from tests.knowledge.clinical.small import full_table, read, small_base, small_knowledge


def rarity_of(typed, knowledge=None):
    return rarity(knowledge or small_knowledge(), Cases.from_readings(small_base().catalogue, [read(typed)]))


def test_the_share_of_one_finding_is_the_mass_of_its_rarer_bands():
    shares = full_table().sum(axis=(0, 1, 2, 3, 4, 5, 6, 8))
    for share, value in zip(shares, ("4", "7", "9", "11", "13", "17", "24"), strict=True):
        assert rarity_of({"leukocytes": value}).share == pytest.approx(shares[shares <= share].sum(), abs=0.03)


def test_about_one_in_a_hundred_of_the_models_own_patients_is_unusual():
    cases = draw_cases(small_knowledge(), 1500, np.random.default_rng(7))
    found = [rarity(small_knowledge(), cases.take([row])) for row in range(len(cases))]
    assert 0.003 < np.mean([patient.unusual for patient in found]) < 0.02
    assert all(bool(patient.text) == patient.unusual for patient in found)
    assert not rarity_of({}).unusual


def test_patients_of_the_same_age_are_summed_over_cohorts_counted_on_these_bands():
    states = list(small_base().catalogue.finding("age").states)

    def cohort(bands, *rows):
        return json.dumps({"findings": {"age": {"states": bands, "counts": dict(enumerate(rows))}}})

    counts = {
        "a": cohort(states, list(range(10)), [100] * 9 + [0]),
        "b": cohort(states, [1] * 10),
        "outdated": cohort(["0-18", "18+"], [5000, 5000]),
    }
    knowledge = replace(small_knowledge(), base=replace(small_base(), counts=counts))
    young, old = rarity_of({"age": "23"}, knowledge), rarity_of({"age": "80"}, knowledge)
    assert young.age_text == "105 patients of this age (21 to under 26 years) stand behind the model."
    assert (young.few_of_age, old.few_of_age, old.patients_of_age) == (False, True, 10)
    assert rarity_of({"sex": "m"}, knowledge).age_text == rarity_of({"age": "23"}).age_text == ""
