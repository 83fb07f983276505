import numpy as np
import pytest

from knowledge.clinical.advice import advise
from knowledge.clinical.cases import Cases
from knowledge.clinical.synthetic import draw_cases, with_presumed
from knowledge.clinical.values import read_findings
from knowledge.evaluation.pathway import Course, course_step_by_step, judge, rival_courses
from tests.support.archive import CLASSIC, MILD

TREATED = [
    *[("negative", "home")] * 5,
    ("other", "stay"),
    ("negative", "stay"),
    ("negative", "operate"),
    ("inflamed", "home"),
    ("inflamed", "stay"),
    ("inflamed", "operate"),
    ("perforated", "operate"),
]


def judged(catalogue, prevalence):
    outcomes, kinds = zip(*TREATED, strict=True)
    cases = Cases.from_readings(catalogue, [{}] * len(kinds), outcomes=outcomes)
    return judge("one", [Course(np.array(kinds), {"ct": np.array(kinds) == "stay"})], catalogue, cases, prevalence)


def test_the_figures_match_a_count_by_hand(shipped):
    found = judged(shipped.catalogue, None)
    assert (found.well_home, found.ill_among_home) == pytest.approx((5 / 8, 1 / 6))
    assert (found.ill_home, found.complicated_home) == (1, 0)
    assert (found.well_operated, found.ill_operated, found.tests["ct"]) == pytest.approx((1 / 8, 2 / 4, 25))
    assert (found.keep_benefit, found.operate_benefit) == pytest.approx(((3 - 3 / 9) / 12, (2 - 1.5) / 12))


def test_weighting_to_a_prevalence_leaves_the_shares_within_each_group(shipped):
    found = judged(shipped.catalogue, 0.1)
    assert (found.well_home, found.ill_operated) == pytest.approx((5 / 8, 2 / 4))
    assert found.ill_among_home == pytest.approx(0.1 / 4 / (0.1 / 4 + 0.9 * 5 / 8))
    assert found.tests["ct"] == pytest.approx(100 * (0.1 / 4 + 0.9 * 2 / 8))


def test_step_by_step_a_result_is_known_only_once_it_was_asked_for(shipped):
    catalogue = shipped.catalogue
    cases = with_presumed(shipped.base, draw_cases(shipped, 40, np.random.default_rng(3)))
    cases = cases.without(["course", "repeat_ultrasound"])
    parts = {name: set(catalogue.with_parts(shipped.base.test(name).reveals)) for name in ("ultrasound", "ct", "mri")}
    course = course_step_by_step(shipped, cases, None, 0.25)
    for row in range(len(cases)):
        recorded, hidden = cases.readings(catalogue, row), dict(parts)
        while True:
            unknown = set().union(*hidden.values())
            advice = advise(shipped, {name: each for name, each in recorded.items() if name not in unknown}, prior=0.25)
            if not hidden.pop(advice.next_test, None):
                break
        assert course.kinds[row] == catalogue.kinds.get(advice.recommendation, "")
        assert {name for name in parts if course.tests[name][row]} == set(parts) - set(hidden)
    assert 0 < course.tests["ultrasound"].sum() < len(cases)


def test_a_score_decides_its_outer_bands_and_leaves_the_rest_to_ultrasound(shipped):
    rest = {"migration": "no", "anorexia": "no", "nausea": "no", "temperature": "36.8", "neutrophils": "50"}
    typed = [
        {**MILD, **rest, "ultrasound": "yes"},
        {**CLASSIC, "anorexia": "yes", "nausea": "yes", "neutrophils": "85", "ultrasound": "no"},
        {**CLASSIC, **rest},
    ]
    cases = Cases.from_readings(shipped.catalogue, [read_findings(shipped.catalogue, each) for each in typed])
    courses = dict(rival_courses(shipped.base, cases))
    assert courses["alvarado"].kinds.tolist() == ["home", "operate", "operate"]
    assert courses["alvarado"].tests["ultrasound"].tolist() == [False, False, True]
    assert courses["image_everyone"].kinds.tolist() == ["operate", "stay", "operate"]
