from dataclasses import replace

import numpy as np
import pytest

from knowledge.appendicitis import shipped_base
from knowledge.clinical.advice import advise, advise_cases, alarm
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import contradicted
from knowledge.clinical.values import InvalidFindings, read_findings

CATALOGUE = shipped_base().catalogue
IMPLIED = [
    ({"vomiting": "yes"}, {"nausea": "yes"}),
    ({"peritonism": "none"}, {"guarding": "none", "rebound": "no"}),
    ({"peritonism": "light", "guarding": "none"}, {"rebound": "yes"}),
    ({"maximal_rlq": "yes"}, {"pain_rlq": "yes"}),
    ({"vomiting": "no"}, {}),
]


def read(typed):
    return read_findings(CATALOGUE, typed)


@pytest.mark.parametrize(
    "typed",
    [
        {"vomiting": "yes", "nausea": "no"},
        {"pregnant": "yes", "sex": "male"},
        {"rigidity": "yes", "guarding": "none"},
        {"peritonism": "none", "guarding": "general"},
        {"peritonism": "medium", "guarding": "none", "rebound": "no"},
        {"maximal_rlq": "yes", "pain_rlq": "no"},
    ],
)
def test_a_contradiction_is_refused_and_names_all_its_findings(typed):
    with pytest.raises(InvalidFindings, match="contradict") as caught:
        read({**typed, "age": "30"})
    assert all(CATALOGUE.finding(name).label in str(caught.value) for name in typed)
    fewer = [read({name: text for name, text in typed.items() if name != left_out}) for left_out in typed]
    cases = Cases.from_readings(CATALOGUE, [caught.value.readings, *fewer])
    found = [(set(names), rows.tolist()) for names, rows in contradicted(CATALOGUE, cases) if rows.any()]
    assert found == [(set(typed), [True, *[False] * len(fewer)])]


def test_a_red_flag_stands_although_it_is_contradicted(shipped):
    with pytest.raises(InvalidFindings) as caught:
        read({"rigidity": "yes", "guarding": "none"})
    assert alarm(shipped, caught.value.readings).action.name == "urgent_review"


@pytest.mark.parametrize(("typed", "follows"), IMPLIED)
def test_what_follows_counts_as_if_it_were_entered_but_is_not_recorded(shipped, typed, follows):
    briefing, spelled_out = brief(shipped, read(typed)), advise(shipped, read(typed | follows))
    assert briefing.advice.probabilities == pytest.approx(spelled_out.probabilities)
    assert briefing.advice.verdict == spelled_out.verdict
    assert set(briefing.advice.readings) == set(typed)
    assert {reason.finding.name for reason in briefing.reasons if "(implied)" in reason.label} == set(follows)
    assert follows.keys().isdisjoint(each.finding.name for each in briefing.outlook.examinations)


def test_rigidity_tells_the_model_that_there_is_guarding(shipped):
    local, general = (shipped.model.joint(["Abw3", "Bef4"], {})[state] for state in (1, 2))
    briefing = brief(shipped, read({"rigidity": "yes"}))
    assert list(briefing.advice.probabilities.values()) == pytest.approx((local + general) / (local + general).sum())
    assert briefing.explanation.result == pytest.approx(briefing.advice.appendicitis)


def test_a_table_draws_the_same_conclusions(shipped, monkeypatch):
    monkeypatch.setattr("knowledge.clinical.advice.CHUNK", 4)
    rows = [read(typed) for typed, _follows in [*IMPLIED, ({"rigidity": "yes"}, {})]]
    table = advise_cases(shipped, Cases.from_readings(CATALOGUE, rows))
    assert np.allclose(table.appendicitis, [advise(shipped, row).appendicitis for row in rows])


def test_every_shipped_contradiction_holds_until_a_site_removes_one_of_its_findings():
    assert len(CATALOGUE.contradictions) == sum(len(finding.contradictions) for finding in CATALOGUE.findings)
    without = replace(CATALOGUE, findings=tuple(f for f in CATALOGUE.findings if f.name != "nausea"))
    assert len(without.contradictions) == len(CATALOGUE.contradictions) - 1
    assert read_findings(without, {"vomiting": "yes"})
