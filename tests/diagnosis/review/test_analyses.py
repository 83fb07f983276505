import csv
import io
from dataclasses import replace
from datetime import UTC, datetime
from itertools import filterfalse

import pytest
from django.db.models import QuerySet
from scipy.stats import binomtest

from diagnosis.records.course import summary
from diagnosis.records.models import Episode, Examination
from diagnosis.records.privacy.erasure import erase_patient
from diagnosis.records.sharing.release import release_episode, set_standing_release
from diagnosis.review.models import Analysis, ChangedAdvice
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.advice_text import Layout
from knowledge.clinical.values import read_findings
from tests.support.archive import CLASSIC, MILD, publish_again
from tests.support.study import start_study

WINTER = datetime(2025, 1, 15, tzinfo=UTC)
REPLAY = {"first_version": 1, "second_version": 2}


def with_dear_operation(knowledge):
    usual = knowledge.base.cost_matrix(None)
    costs = {**usual.costs, "operation": {name: 20 * cost for name, cost in usual.costs["operation"].items()}}
    return publish_again(cost_matrices={usual.name: replace(usual, costs=costs)})


def test_the_report_matches_a_count_by_hand(treat, reviewer, answered, cast):
    for count, action, outcome in [
        (15, "operation", "inflamed"),
        (5, "operation", "perforated"),
        (1, "operation", "appendicitis"),
        (4, "operation", "negative"),
        (1, "antibiotics", "inflamed"),
        (2, "operation", "lost"),
        (1, "operation", ""),
    ]:
        for _ in range(count):
            treat(CLASSIC, action, outcome, examined_at=WINTER)
    treat(CLASSIC, "operation", "negative", examined_at=WINTER, released=False)
    treat(CLASSIC, "operation", "negative", by=cast.colleague, released=False)

    page = answered(reviewer.get("/review/report/"))
    rows = list(csv.DictReader(io.StringIO(reviewer.get(f"{page.wsgi_request.path}csv/").content.decode("utf-8-sig"))))
    rows = [row for row in rows if not row["column"]]
    everyone, winter, now, physician = rows
    assert [(row["seen"], row["released"], row["followed_up"], row["lost"]) for row in rows] == [
        ("31", "29", "26", "2"),
        ("30", "29", "26", "2"),
        ("1", "0", "0", "0"),
        ("30", "29", "26", "2"),
    ]
    assert (winter["group"], now["prevalence"], physician["by"]) == ("2025 Q1", "", "physician")
    expected = {
        "negative_appendectomy_rate": 4 / 25,
        "perforation_rate": 5 / 21,
        "prevalence": 22 / 26,
        "prior": 0.4,
        "realised_cost": (5 * 500 + 0.2 * 500 + 4 * 5800) / 25,
        "cost_as_advised": (5 * 500 + 0.2 * 500 + 4 * 5800) / 25,
    }
    assert {name: float(everyone[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
    for text in "4 of 25 (6–35%)", "above the prior of 40%", "too few to tell":
        assert text in page.text
    crossed = page.context["result"]["advice_action"]
    assert crossed == {"columns": ["Operation", "Antibiotics without operation"], "rows": [["Operation", [28, 1]]]}
    assert answered(reviewer.get("/review/report/?since=20252")).context["total"].tally.seen == 1


def test_the_pathway_is_judged_on_every_advised_case_and_exported_as_numbers(
    treat, cast, reviewer, answered, monkeypatch
):
    monkeypatch.setattr("diagnosis.review.pathways.CHUNK", 2)
    monkeypatch.setattr("diagnosis.review.report.ENOUGH", 2)
    for typed, outcome in (CLASSIC, "negative"), (CLASSIC, "inflamed"), (MILD, "negative"):
        treat(typed, "operation", outcome)
    start_study(cast.reviewer, cast.physician, silent=True)
    treat(CLASSIC, "operation", "inflamed")
    page = answered(reviewer.get("/review/report/"))
    assert "a study hid are left out" in page.text
    english, german = (
        reviewer.get(f"{page.wsgi_request.path}csv/", headers={"Accept-Language": code}).text for code in ("en", "de")
    )
    assert english == german
    rows = csv.DictReader(english.lstrip("\ufeff").splitlines())
    ours = {row["column"]: row["value"] for row in rows if (row["by"], row["group"]) == ("pathway", "as_advised")}
    assert [float(ours[name]) for name in ("cases", "well_operated", "ill_operated")] == [3, 0.5, 1]


def test_a_period_that_ends_before_it_begins_is_refused(treat, reviewer):
    treat(examined_at=WINTER)
    for page in "/review/", "/review/report/":
        assert "ends before it begins" in reviewer.get(page, {"since": 20252, "until": 20251}).text


def test_advice_that_was_withheld_is_not_called_unrecorded(treat, reviewer, answered):
    # Only an earlier release saved advice without a recommendation.
    treat(CLASSIC, "operation")
    QuerySet.update(Examination.objects.all(), recommendation="")
    summary.refresh(Episode.objects.get())
    assert answered(reviewer.get("/review/report/")).context["result"]["advice_action"]["rows"] == [
        ["No recommendation", [1]]
    ]


def test_an_empty_archive_has_a_report(published, reviewer, answered):
    assert "too few to tell" in answered(reviewer.get("/review/report/")).text


def test_a_replay_lists_exactly_the_cases_whose_advice_differs(treat, reviewer, answered, published):
    patients = [dict(patient.findings) for patient in published.base.test_patients]
    cases = [treat(typed, outcome="negative") for typed in patients]
    treat(released=False)
    sides = published, with_dear_operation(published)
    advice = [[advise(k, read_findings(k.catalogue, typed)) for k in sides] for typed in patients]
    shown = [tuple(Layout(each).headline for each in pair) for pair in advice]
    expected = {case.code: (a, b) for case, (a, b) in zip(cases, shown, strict=True) if a != b}

    page = answered(reviewer.post("/review/replay/", REPLAY))
    assert 0 < len(expected) < len(cases)
    assert {case.code: (one, other) for case, one, _p, other, _q in page.context["rows"]} == expected
    needless = [sum(pair[side].action.disposition == "operate" for pair in advice) for side in (0, 1)]
    assert [side["needless"] for side in page.context["result"]["sides"]] == needless


def test_a_replay_follows_a_new_default_setting_unless_the_physician_chose_one(treat, reviewer, answered, published):
    later = Knowledge(replace(published.base, default_setting="community_children"), published.model)

    def differs(typed):
        readings = read_findings(published.catalogue, typed)
        return Layout(advise(published, readings)).headline != Layout(advise(later, readings)).headline

    patients = [dict(patient.findings) for patient in published.base.test_patients]
    moved, unmoved = next(filter(differs, patients)), next(filterfalse(differs, patients))
    expected = {treat(moved).code}
    treat(unmoved)
    treat(moved, prior="surgical")
    publish_again(default_setting="community_children")
    page = answered(reviewer.post("/review/replay/", REPLAY))
    assert {row[0].code for row in page.context["rows"]} == expected


def test_a_replay_of_a_version_against_itself_is_refused(published, reviewer):
    assert "are the same" in reviewer.post("/review/replay/", {"first_version": 1, "second_version": 1}).text


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda owner, episode: erase_patient(owner, episode.patient),
        lambda owner, episode: release_episode(owner, episode, for_review=False, for_learning=False),
        lambda owner, episode: set_standing_release(owner, for_review=False, for_learning=False, also_existing=True),
    ],
)
def test_withdrawing_a_case_discards_finished_and_running_results(
    treat, reviewer, answered, published, cast, run_jobs, withdraw
):
    case, _other = treat(), treat(MILD)
    with_dear_operation(published)
    finished = answered(reviewer.post("/review/replay/", REPLAY)).wsgi_request.path
    running = reviewer.get("/review/report/").url
    withdraw(cast.physician, case.episode)
    run_jobs()
    assert all("was discarded" in reviewer.get(path).text for path in (finished, running))
    assert not Analysis.objects.exclude(result="").exists()
    assert not ChangedAdvice.objects.exists()


def test_the_export_has_the_misses_their_interval_and_the_cross_tables(treat, reviewer, answered, monkeypatch):
    monkeypatch.setattr("diagnosis.review.report.ENOUGH", 3)
    for action in "outpatient_observation", "operation", "operation":
        treat(CLASSIC, action, "inflamed")
    page = answered(reviewer.get("/review/report/"))
    rows = list(csv.DictReader(io.StringIO(reviewer.get(f"{page.wsgi_request.path}csv/").content.decode("utf-8-sig"))))
    assert rows[0]["missed_appendicitis"] == "1"
    interval = [float(rows[0][f"missed_rate_{end}"]) for end in ("low", "high")]
    assert interval == pytest.approx(list(binomtest(1, 3).proportion_ci(method="wilson")), abs=1e-4)
    assert sorted(row["value"] for row in rows if row["by"] == "action_outcome") == ["1", "2"]


def test_start_again_asks_the_same_question(treat, reviewer, cast):
    episode = treat(examined_at=WINTER).episode
    waiting = reviewer.get("/review/report/?since=20251&until=20251").url
    release_episode(cast.physician, episode, for_review=False, for_learning=False)
    assert reviewer.get(waiting).context["again"] == "/review/report/?since=20251&until=20251"


def test_a_replay_reads_in_the_language_that_it_is_opened_in(treat, published, reviewer, answered):
    treat()
    publish_again()
    path = answered(reviewer.post("/review/replay/", REPLAY)).wsgi_request.path
    side = reviewer.get(path, headers={"Accept-Language": "de"}).context["result"]["sides"][0]
    assert side["labels"]["operation"] == published.catalogue.action("operation").labels["de"]
    assert side["matrix"] == published.base.cost_matrix(None).labels["de"]
