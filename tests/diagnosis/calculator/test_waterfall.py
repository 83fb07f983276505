from dataclasses import replace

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


def test_a_label_that_an_admin_wrote_stays_text(shipped):
    explanation = brief(shipped, read_findings(shipped.catalogue, {"rebound": "yes"})).explanation
    reason = next(each for each in explanation.reasons if each.finding.name == "rebound")
    finding = replace(reason.finding, labels={"en": "<img src=x> & more"})
    marked = replace(reason, reading=replace(reason.reading, finding=finding))
    rows = waterfall(replace(explanation, reasons=(marked,)), "chart").rows
    assert "<img" not in rows
    assert "&lt;img src=x&gt; &amp; more" in rows
    assert rows.startswith('<details id="chart-rebound">')
