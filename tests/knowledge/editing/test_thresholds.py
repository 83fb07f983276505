"""The thresholds that are typed and shown are where patients really turn."""

from dataclasses import replace

import numpy as np
import pytest

from knowledge.base.knowledge_base import Knowledge
from knowledge.changes import edits
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.implications import Implied
from knowledge.clinical.synthetic import draw_cases, with_presumed
from knowledge.synopsis.thresholds import Thresholds, Unreachable, with_thresholds
from tests.knowledge.editing.desk import FormValues, words

FORM = ("part_form", "kind=thresholds&name=standard")
HOME = "outpatient_observation"


def with_matrix(knowledge, matrix):
    return Knowledge(edits.put_costs(knowledge.base, matrix), knowledge.model)


def sent_home(knowledge, cases, probability):
    """The prior is moved until each patient has this probability."""
    odds = (p := advise_cases(knowledge, cases, prior=0.5).appendicitis) / (1 - p)
    advice = advise_cases(knowledge, cases, own_priors=1 / (1 + odds * (1 - probability) / probability))
    assert advice.appendicitis == pytest.approx(probability)
    return advice.kinds == "home"


def test_other_patients_turn_at_the_figure_that_is_typed_and_shown(desk, shipped):
    desk.save(*FORM, home="15")
    matrix = desk.base.cost_matrix()
    site, old = with_matrix(shipped, matrix), shipped.base.cost_matrix().costs
    assert {action for action in old if old[action] != matrix.costs[action]} <= {
        HOME,
        "operation",
        "emergency_operation",
    }
    assert site.derived(Thresholds).in_short("standard").endswith("home under 15%, operation from 92%")

    # These have another seed and more findings than the patients by whom the figure is set.
    late = [each.name for each in site.catalogue.findings if each.section in ("ultrasound", "cross_section")]
    cases = with_presumed(site.base, draw_cases(site, 2500, np.random.default_rng(7))).without([*late, "course"])
    p = site.model.posteriors("Bef4", Implied(site.catalogue, cases).evidence()) @ site.catalogue.ill
    cases = cases.take(np.flatnonzero((p > 0.05) & (p < 0.3)))
    free = replace(matrix, costs={**matrix.costs, HOME: dict.fromkeys(old[HOME], 0)})
    cases = cases.take(np.flatnonzero(advise_cases(with_matrix(site, free), cases).kinds == "home"))
    below, at, above = (sent_home(site, cases, each).mean() for each in (0.1, 0.15, 0.22))
    assert (len(cases) > 60, below > 0.7, 0.35 < at < 0.65, above < 0.3) == (True,) * 4

    ((_label, now, before),) = desk.review().context["thresholds"]
    assert (now[0][1][0][0], before[0][1][0][0][:8]) == ("under 15%", "under 10")
    assert desk.open(*FORM)["home"] == ["15"]


def test_a_threshold_that_is_typed_before_a_new_prior_is_fitted_holds_afterwards(desk):
    desk.set_prior("20", "5", "62.5", "12.5")
    desk.save(*FORM, home="15")
    fitted = Knowledge(desk.base, desk.fitted_model())
    assert fitted.derived(Thresholds).of("standard", "home").median == pytest.approx(0.15, abs=0.0005)


def test_without_tests_and_with_two_outcomes_it_is_where_the_lines_of_the_costs_cross(shipped):
    rows = {HOME: (9000, 0), "operation": (0, 6000)}
    costs = {
        action: dict(zip(row, np.repeat(rows.get(action, (2000, 500)), 2).tolist(), strict=True))
        for action, row in shipped.base.cost_matrix().costs.items()
    }
    thresholds = with_matrix(shipped, replace(shipped.base.cost_matrix(), costs=costs, tests={})).derived(Thresholds)
    for kind, crossing in (("home", 500 / (7000 + 500)), ("operate", 5500 / (5500 + 2000))):
        assert thresholds.of("standard", kind)[1:] == pytest.approx([crossing] * 3, abs=1e-4)


def test_young_women_are_among_the_patients_by_whom_going_home_is_measured(shipped):
    cases = shipped.derived(Thresholds).patients("home", False).cases
    women, age = cases.has(shipped.catalogue.finding("sex"), "female"), cases.values["age"]
    assert (women & (age >= 16) & (age < 45)).mean() > 0.2


def test_a_matrix_that_sends_no_typical_patient_home_says_so(shipped):
    assert "home never" in shipped.derived(Thresholds).in_short("lexmed")
    with pytest.raises(Unreachable):
        with_thresholds(shipped, shipped.base.cost_matrix(), {"home": 0.6, "operate": 0.4})


def test_a_colleagues_change_refuses_a_threshold_only_if_it_set_the_same(desk, beside):
    url, opened = desk.url(*FORM), desk.open(*FORM)
    beside.save("costs_form", "name=standard", **{"test-ultrasound": "200"})
    beside.save(*FORM, operate="85")
    assert desk.client.post(url, opened | {"home": "5"}).status_code == 302
    refused = beside.client.post(url, opened | {"home": "7"})
    assert "Meanwhile this was changed to “5”" in words(refused)
    assert FormValues(refused).values["operate"] == ["85"]


def test_the_review_shows_thresholds_that_move_because_a_test_is_switched_off(desk):
    desk.press("part_change", do="test_off:ultrasound")
    ((_label, now, before),) = desk.review().context["thresholds"]
    assert now[0] != before[0]
