import pytest

from diagnosis.calculator.waterfall import waterfall
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings


def position(text):
    return float(text.rstrip("%"))


def test_the_bars_join_up_from_the_prior_to_the_result(shipped):
    for patient in shipped.base.test_patients:
        briefing = brief(shipped, read_findings(shipped.catalogue, patient.findings))
        for explanation in briefing.explanation, briefing.perforation:
            chart = waterfall(explanation)
            here = position(chart.prior.x)
            for step in chart.steps:
                here += position(step.width) * (1 if step.reason.step > 0 else -1)
                assert here == pytest.approx(position(step.end), abs=0.16)
                here = position(step.end)
                assert 0 < here < 100
            if chart.overlap:
                here += position(chart.overlap.width) * (1 if chart.overlap.rises else -1)
            assert here == pytest.approx(position(chart.result.x), abs=0.16 if chart.overlap else 0.6)
