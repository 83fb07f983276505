import json
import subprocess
import sys

import numpy as np
import pytest

from knowledge.clinical.advice import advise_cases
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases
from knowledge.clinical.synthetic import draw_cases
from knowledge.clinical.values import read_findings


def example(shipped, name, **changes):
    patient = next(patient for patient in shipped.base.test_patients if patient.name == name)
    return brief(shipped, read_findings(shipped.catalogue, {**patient.findings, **changes}))


def test_leukocytes_either_side_of_an_edge_differ_by_under_a_point(shipped):
    drawn = draw_cases(shipped, 500, np.random.default_rng(0))
    for cases in (drawn, drawn.without(set(drawn.values) - {"age"})):
        for edge in shipped.catalogue.finding("leukocytes").scale.edges:
            sides = [{**cases.values, "leukocytes": np.full(len(cases), edge + step)} for step in (-0.01, 0.01)]
            below, above = (advise_cases(shipped, Cases(cases.ids, v, cases.outcomes)).appendicitis for v in sides)
            assert np.abs(above - below).max() < 0.01


def test_an_undecided_patient_is_sent_to_ultrasound_and_a_positive_one_settles_it(shipped):
    first = example(shipped, "undecided").next_examinations[0]
    assert first.finding.name == "ultrasound"
    assert first.results[0].label == "Inflamed appendix seen"
    after = example(shipped, "undecided", ultrasound="yes", appendix_seen="yes").advice
    assert (after.action, after.recommendation) == (first.results[0].action, "operation")
    assert after.appendicitis == pytest.approx(first.results[0].appendicitis)


def test_findings_that_hardly_occur_together_are_called_unusual(shipped):
    odd = {"pain_rlq": "no", "bowel_sounds": "absent", "leukocytes": "3", "neutrophils": "92", "crp": "1"}
    assert "little to go on" in example(shipped, "classic", **odd).note
    assert not example(shipped, "classic").rarity.unusual


def test_every_counted_age_is_behind_exactly_one_band(shipped):
    age = shipped.catalogue.finding("age")
    shown = [example(shipped, "classic", age=str(age.scale.middle(band))) for band in range(len(age.states))]
    counted = [json.loads(text)["findings"]["age"]["counts"].values() for text in shipped.base.counts.values()]
    assert sum(b.rarity.patients_of_age for b in shown) == sum(sum(row) for rows in counted for row in rows)


def test_any_patient_has_a_briefing_in_plain_json_that_never_shows_certainty(shipped, speak):
    rng = np.random.default_rng(0)
    cases = draw_cases(shipped, 60, rng)
    for row in range(len(cases)):
        speak(("en", "de")[row % 2])
        readings = {n: r for n, r in cases.readings(shipped.catalogue, row).items() if rng.random() < row / 50}
        briefing = brief(shipped, readings)
        assert json.loads(json.dumps(briefing.to_json(), allow_nan=False))["note"] == briefing.note
        assert "100" not in briefing.layout.probability_text
        assert all(reason.grounds for reason in briefing.reasons)
        assert briefing.next_examinations or not briefing.outlook.is_waiting


def test_answering_imports_no_heavy_library():
    code = "import sys, knowledge.clinical.briefing, knowledge.appendicitis as a; a.shipped_base(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"django", "scipy", "pandas", "sklearn"} & set(loaded)
