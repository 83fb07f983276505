from itertools import pairwise

import numpy as np
import pytest

from knowledge.clinical.advice import advise
from knowledge.clinical.cases import Cases, band_indices, evidence_of
from knowledge.clinical.synthetic import draw_cases
from tests.knowledge.clinical.small import CORE, full_table, posterior, read, small_base, small_knowledge, weights_of

CATALOGUE = small_base().catalogue


def cases_of(*typed, **options):
    return Cases.from_readings(CATALOGUE, [read(row) for row in typed], **options)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("9", [0, 0, 1, 0, 0, 0, 0]),
        ("9.5", [0, 0, 1, 0, 0, 0, 0]),
        ("9.75", [0, 0, 0.75, 0.25, 0, 0, 0]),
        ("10", [0, 0, 0.5, 0.5, 0, 0, 0]),
        ("15.375", [0, 0, 0, 0, 0.25, 0.75, 0]),
        ("0.1", [1, 0, 0, 0, 0, 0, 0]),
        ("300 /nl", [0, 0, 0, 0, 0, 0, 1]),
        ("<6", [1, 0, 0, 0, 0, 0, 0]),
        ("<2", [1, 0, 0, 0, 0, 0, 0]),
        ("<9", [1, 1, 0.5, 0, 0, 0, 0]),
        ("<10", [1, 1, 1, 0, 0, 0, 0]),
        (">12", [0, 0, 0, 0, 1, 1, 1]),
        (">100", [0, 0, 0, 0, 0, 0, 1]),
    ],
)
def test_vague_and_censored_values_match_a_sum_over_all_worlds(text, weights):
    readings = read({**CORE, "leukocytes": text})
    assert evidence_of(CATALOGUE, readings)["Leuko7"] == pytest.approx(weights)
    expected = posterior(full_table(), {**weights_of(CORE), "leukocytes": np.array(weights)})
    assert list(advise(small_knowledge(), readings).probabilities.values()) == pytest.approx(expected, abs=1e-12)


def test_age_is_crisp():
    assert [evidence_of(CATALOGUE, read({"age": a}))["Alt10"].argmax() for a in ("10.999", "11")] == [1, 2]
    assert evidence_of(CATALOGUE, read({"age": "11"}))["Alt10"].max() == 1


def test_no_value_falls_between_bands_and_membership_moves_upward_without_a_jump():
    for finding in CATALOGUE.findings:
        if finding.scale and finding.scale.edges and finding.scale.softness:
            bands = np.linspace(finding.scale.minimum, min(2 * finding.scale.edges[-1], finding.scale.maximum), 20001)
            values = np.append(bands, finding.scale.maximum)
            weights = finding.scale.memberships(values, values)
            assert weights.min() >= 0
            assert np.allclose(weights.sum(axis=1), 1)
            rise = np.diff(weights @ np.arange(weights.shape[1]))
            assert rise.min() >= -1e-12
            assert rise.max() < 0.02


def test_across_an_edge_the_probability_moves_one_way():
    found = [advise(small_knowledge(), read({"leukocytes": f"{v:.2f}"})).appendicitis for v in np.linspace(9.5, 10.5)]
    assert len({later > earlier for earlier, later in pairwise(found)}) == 1


def test_a_censored_value_is_induced_only_where_its_band_is_certain():
    cases = cases_of(*({"crp": text} for text in ("<5", "5", "<=5", "<10", ">100", ">50", "")))
    assert band_indices(CATALOGUE.finding("crp"), cases).tolist() == [0, 1, -1, -1, 5, -1, -1]


def test_an_axillary_reading_counts_as_the_rectal_one_exactly():
    site = {"thermometer": "axillary"}
    cases = cases_of({"temperature": "37.4", **site}, {"temperature": "37.4"}, {"temperature": "<36.7", **site}, site)
    temperature = CATALOGUE.finding("temperature")
    assert cases.limits(temperature)[0][0] == 38.1
    assert band_indices(temperature, cases).tolist() == [3, 1, 0, -1]
    axillary, rectal = read({"temperature": "37.4", **site}), read({"temperature": "38.1"})
    assert advise(small_knowledge(), axillary).probabilities == advise(small_knowledge(), rectal).probabilities


def test_columns_give_back_the_readings_after_joining_and_choosing_rows():
    first, second = {"crp": "<5", "sex": "f"}, {"age": "7", "rebound": "no"}
    joined = Cases.concatenate([cases_of(first, ids=["a"], outcomes=["appendicitis"]), cases_of(second, ids=["b"])])
    swapped = joined.take([1, 0])
    assert swapped.ids == ("b", "a")
    assert [swapped.readings(CATALOGUE, row) for row in (0, 1)] == [read(second), read(first)]
    assert swapped.outcomes.tolist() == [[False] * 4, [True, True, False, False]]
    assert joined.take(slice(0, 1)).without(["crp"]).readings(CATALOGUE, 0) == read({"sex": "f"})
    assert len(joined.take([])) == 0


def test_drawn_patients_follow_the_model_and_can_be_typed_in_again():
    cases = draw_cases(small_knowledge(), 20000, np.random.default_rng(1))
    bands = band_indices(CATALOGUE.finding("leukocytes"), cases)
    observed = np.eye(7)[bands].T @ cases.outcomes / len(cases)
    assert pytest.approx(full_table().sum(axis=(1, 2, 3, 4, 5, 6, 8)), abs=0.01) == observed.T
    for row in range(20):
        readings = cases.readings(CATALOGUE, row)
        assert read({name: reading.canonical for name, reading in readings.items()}) == readings
