import json
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from knowledge.appendicitis.mappings import find_mapping
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.synthetic import draw_cases
from knowledge.errors import InputError
from knowledge.evaluation import Options, Report, charts, counted_in, evaluate, folds, pages, words
from knowledge.evaluation.rivals import Rivals
from knowledge.learning.counts import count
from knowledge.tables import read_table
from tests.knowledge.tables.saving import CATALOGUE, read
from tests.support.browser import check_page

QUICK = Options(folds=2, rivals=False)


@pytest.fixture(scope="module")
def cases(shipped):
    return draw_cases(shipped, 240, np.random.default_rng(5))


@pytest.fixture
def inductions(shipped, monkeypatch):
    """What each induction was given. The shipped knowledge answers in its place, which saves the time."""
    given = []
    monkeypatch.setattr(folds, "learned", lambda base, cohorts: given.append(cohorts) or shipped)
    monkeypatch.setattr("knowledge.evaluation.evaluating.learned", folds.learned)
    return given


def with_counts(knowledge, counts):
    base = replace(knowledge.base, counts={**knowledge.base.counts, counts.name: counts.to_json()})
    return Knowledge(base, knowledge.model)


def figures(report, target="appendicitis", group="all"):
    section = next(each for each in report.sections if (each.target, each.group) == (target, group))
    return {each.name: each for each in section.contenders}


@pytest.mark.slow
def test_new_patients_judge_the_knowledge_as_it_is(shipped, cases, inductions):
    report, advice = evaluate(shipped, cases, QUICK), advise_cases(shipped, cases)
    sick, women = cases.outcomes[:, :2].any(axis=1), cases.values["sex"] == 1
    assert (report.headline, report.counted_in) == ("as_is", ())
    assert figures(report)["as_is"].auroc == pytest.approx(roc_auc_score(sick, advice.appendicitis))
    assert figures(report, group="sex.female")["as_is"].auroc == pytest.approx(
        roc_auc_score(sick[women], advice.appendicitis[women])
    )
    assert figures(report, "perforated")["as_is"].auroc == pytest.approx(
        roc_auc_score(cases.outcomes[:, 1], advice.probabilities[:, 1])
    )
    needless = (np.array(advice.recommendations) == "operation") & cases.outcomes[:, 2]
    assert report.sections[0].actions["operation"]["negative"] == needless.sum()
    assert sum(each.cases for each in report.sections if each.target == "appendicitis" and "age" in each.group) == 240
    assert Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False))) == report

    # A score that could judge only some of the patients says so beside its curve.
    everyone = report.sections[0]
    score = next(each for each in everyone.contenders if each.kind == "score" and each.roc)
    for judged, is_said in (63, True), (240, False):
        section = replace(everyone, contenders=(everyone.contenders[0], replace(score, cases=judged)))
        assert (f"(on {judged} of 240)" in charts.roc_chart(section)) == is_said


@pytest.mark.slow
def test_patients_behind_the_rules_are_in_no_count_of_their_fold(shipped, cases, inductions):
    report = evaluate(with_counts(shipped, count(cases, CATALOGUE, "ward", "")), cases, replace(QUICK, repeats=2))
    assert (report.headline, report.counted_in, "in_sample" in figures(report)) == ("cross_validated", ("ward",), True)
    assert [sorted(cohort.total for cohort in cohorts) for cohorts in inductions] == [
        [462, 780],
        *[[120, 462, 780]] * 4,
    ]
    first, second, third = (inductions[index][0].findings["age"].counts["inflamed"] for index in (1, 2, 3))
    whole = count(cases, CATALOGUE, "", "").findings["age"].counts["inflamed"]
    assert ((first + second).tolist(), first.tolist() == third.tolist()) == (whole.tolist(), False)


@pytest.mark.slow
def test_shuffled_outcomes_cannot_be_learned_by_anyone(shipped, cases):
    shuffled = replace(cases, outcomes=np.random.default_rng(1).permutation(cases.outcomes))
    alone = Knowledge(replace(shipped.base, counts={}), shipped.model)
    found = figures(evaluate(alone, shuffled, Options(folds=2)))
    learners = [each for each in found.values() if each.kind == "rival" or each.name == "cross_validated"]
    assert len(learners) == 6
    assert all(each.auroc < 0.62 for each in learners)


def test_every_rival_is_competent(shipped):
    many = draw_cases(shipped, 900, np.random.default_rng(2))
    truth, test = many.outcomes[:, :2].any(axis=1), np.arange(400, 900)
    best = roc_auc_score(truth[test], advise_cases(shipped, many).appendicitis[test])
    for name, predicted in Rivals(CATALOGUE, many).predict(truth, np.arange(400), test, 0):
        assert roc_auc_score(truth[test], predicted) > best - 0.05, name


def test_findings_can_be_left_out_and_blanked(shipped, cases, inductions):
    report = evaluate(shipped, cases, replace(QUICK, without=("ultrasound",), blank=0.3))
    training = inductions[0][0]
    assert "ultrasound" not in training.findings
    filled = [sum(table.sum() for table in each.counts.values()) for each in training.findings.values()]
    assert np.mean(filled) / 120 == pytest.approx(0.7, abs=0.03)
    assert figures(report)["alvarado"].cases < 200


def test_estimates_and_scores_are_compared_on_the_patients_that_have_them(shipped, cases, inductions):
    sick, estimates = cases.outcomes[:, :2].any(axis=1), np.random.default_rng(1).random(240).round(1)
    estimates[100:] = np.nan
    found = figures(evaluate(shipped, cases, QUICK, estimates=estimates))
    ours = roc_auc_score(sick[:100], advise_cases(shipped, cases).appendicitis[:100])
    assert found["physicians"].lead == pytest.approx(ours - roc_auc_score(sick[:100], estimates[:100]))
    assert (found["physicians"].cases, found["pas"].cases) == (100, (cases.values["age"] < 18).sum())


@pytest.mark.parametrize(
    ("rows", "statement"),
    [
        ("23,inflamed\n", "cannot be measured"),
        ("23,negative\n30,other\n40,\n", "no figures for perforation"),
        ("23,appendicitis\n30,no_appendicitis\n", "Too few to tell"),
        (",appendicitis\n30,perforated\n30,negative\n", "no rival models"),
    ],
)
def test_tiny_coarse_and_one_sided_tables_get_statements(shipped, rows, statement):
    report = evaluate(shipped, read("age,outcome\n" + rows).cases)
    json.dumps(report.to_json(), allow_nan=False)
    page = pages.body(report)
    assert (statement in page, bool(re.search(r"\bnan\b", page, re.IGNORECASE))) == (True, False)


def test_a_coarse_appendicitis_is_left_out_of_the_figures_for_perforation(shipped):
    report = evaluate(shipped, read("age,outcome\n1,appendicitis\n2,perforated\n3,no_appendicitis\n").cases)
    assert figures(report, "perforated")["as_is"].cases == 2


@pytest.mark.parametrize("table", ["age\n23\n", "dysuria,outcome\nno,other\n"])
def test_a_table_with_nothing_to_judge_is_refused(shipped, table):
    with pytest.raises(InputError, match="No case"):
        evaluate(shipped, read(table).cases)


def test_a_part_or_corrected_copy_of_a_counted_cohort_is_detected(shipped, cases):
    base = with_counts(shipped, count(cases, CATALOGUE, "ward", "")).base
    corrected = replace(cases, values={**cases.values, "age": np.append(cases.values["age"][:-1], 99)})
    for same in (cases.take(slice(80)), cases.without(["crp"]), corrected):
        assert counted_in(base, same) == ("ward",)
    for size in (80, 240):
        assert counted_in(base, draw_cases(shipped, size, np.random.default_rng(6))) == ()
    local = replace(count(cases.take(slice(40)), CATALOGUE, "local", "local"), pairs={})
    assert counted_in(with_counts(shipped, local).base, cases.take(slice(1, None))) == ("local",)


@pytest.mark.parametrize("every", [2, 5, 15])
@pytest.mark.slow
def test_a_part_of_regensburg_is_known_as_regensburg_unless_it_was_held_out(shipped, shared, every):
    table = read_table(shared / "data" / "regensburg.xlsx", CATALOGUE, find_mapping("regensburg"))
    chosen = np.arange(len(table.cases)) % every == 0
    assert counted_in(shipped.base, table.cases.take(chosen)) == ("regensburg",)
    rest = count(table.cases.take(~chosen), CATALOGUE, "regensburg", "")
    assert counted_in(with_counts(shipped, rest).base, table.cases.take(chosen)) == ()


def test_the_report_is_one_accessible_file_whose_slider_moves_along_the_curve(chromium, lexmed, tmp_path):
    rows = "".join(f"{6 + n},{20 + 10 * (n % 5)} %,{'inflamed' if n % 3 else 'negative'}\n" for n in range(12))
    (tmp_path / "<b>.csv").write_text("leukocytes,physician_estimate,outcome\n" + rows)
    done = lexmed("evaluate", "<b>.csv", "--html", "report.html", "--json")
    report = Report.from_json(json.loads(done.stdout))
    page, requests = chromium.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_role("heading", level=1).inner_text() == "Evaluation on <b>.csv"
    assert page.locator("figure path.physicians").count() == 2  # the curve and its key
    marker = page.locator(".marker").first
    before = marker.get_attribute("cy")
    page.get_by_role("slider").first.fill("60")
    assert page.locator("output").first.inner_text() == words.threshold_text(1000, 0, 1)
    assert (marker.get_attribute("cy") != before, report.sections[0].thresholds[60].k) == (True, 1000)
    check_page(page)
    page.close()
    assert len(requests) == 1
