import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from knowledge.clinical.cases import Cases
from knowledge.clinical.values import read_findings
from knowledge.cohorts import released_cases
from knowledge.cohorts.models import CountedCase, LocalStep
from knowledge.errors import InputError
from knowledge.learning.counts import CohortCounts
from tests.knowledge.tables.saving import CATALOGUE

pytestmark = pytest.mark.django_db


class Archive(dict):
    """Released episodes by key: their outcome and their findings as typed."""

    issued = 0

    def release(self, number, outcome, **findings):
        for _each in range(number):
            self.issued += 1
            self[f"episode-{self.issued}"] = (outcome, {"age": "30", "rebound": "yes"} | findings)

    def __call__(self, catalogue):
        rows = [read_findings(catalogue, typed) for _outcome, typed in self.values()]
        return Cases.from_readings(catalogue, rows, list(self), [outcome for outcome, _typed in self.values()])


@pytest.fixture
def archive(monkeypatch):
    monkeypatch.setattr(released_cases, "_sources", [])
    released_cases.register(released := Archive())
    return released


def counted():
    now = released_cases.standing(CATALOGUE)
    released_cases.take_step(now)
    return now.counts


def test_nothing_is_induced_before_twenty_cases(archive):
    assert counted() is None
    archive.release(19, "inflamed")
    assert (counted(), released_cases.standing(CATALOGUE).waiting) == (None, 19)
    archive.release(1, "inflamed")
    assert counted().findings["rebound"].counts["inflamed"].tolist() == [20, 0]


def test_the_only_case_of_an_outcome_waits_for_others(archive):
    archive.release(20, "inflamed")
    archive.release(1, "perforated")
    assert counted().cases == {"inflamed": 20}
    archive.release(4, "perforated")
    archive.release(15, "negative")
    assert counted().cases == {"inflamed": 20, "perforated": 5, "negative": 15}


def test_corrections_and_withdrawals_show_only_together_with_twenty_new_cases(archive):
    archive.release(20, "inflamed")
    counted()
    del archive["episode-1"]
    archive["episode-2"] = ("inflamed", {"age": "30", "rebound": "no"})
    archive.release(19, "inflamed")
    assert (counted(), released_cases.standing(CATALOGUE).left_out) == (None, True)
    archive.release(1, "inflamed")
    assert counted().findings["rebound"].counts["inflamed"].tolist() == [38, 1]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_change_in_an_outcome_that_gained_no_case_leaves_the_cohort_out_until_it_does(archive, corrected):
    archive.release(10, "inflamed")
    archive.release(10, "perforated")
    counted()
    archive["episode-20"] = ("perforated", {"age": "30", "rebound": "no"})
    if not corrected:
        del archive["episode-20"]
    archive.release(20, "inflamed")
    assert (counted(), released_cases.standing(CATALOGUE).left_out) == (None, True)
    archive.release(5, "perforated")
    assert counted().cases == {"inflamed": 30, "perforated": 14 + corrected}


def test_nobody_counts_twice_or_after_withdrawal_and_the_last_of_an_outcome_shows_no_finding(archive):
    archive.release(21, "perforated")
    counted()
    for number in range(1, 11):
        archive[f"episode-{number}"] = ("negative", archive.pop(f"episode-{number + 10}")[1])
    archive.release(20, "negative")
    after = CohortCounts.from_json(counted().to_json())
    assert after.cases == {"perforated": 1, "negative": 30}
    assert {outcome for finding in after.findings.values() for outcome in finding.counts} == {"negative"}


def test_cases_released_again_are_not_new(archive):
    archive.release(20, "inflamed")
    counted()
    withdrawn = {key: archive.pop(key) for key in list(archive)}
    archive.release(20, "inflamed")
    counted()
    archive.update(withdrawn)
    assert (counted(), released_cases.standing(CATALOGUE).waiting) == (None, 0)


def test_only_counts_of_single_findings_and_unreadable_tokens_are_kept(archive):
    archive.release(20, "inflamed")
    counted()
    assert CohortCounts.from_json(LocalStep.objects.get().counts).pairs == {}
    assert not CountedCase.objects.filter(token__contains="episode").exists()


def test_of_two_steps_from_one_starting_point_only_the_first_is_taken(archive):
    archive.release(20, "inflamed")
    first = released_cases.standing(CATALOGUE)
    archive.release(1, "inflamed")
    second = released_cases.standing(CATALOGUE)
    released_cases.take_step(first)
    with pytest.raises(InputError, match="someone else"):
        released_cases.take_step(second)
    assert counted().total == 20


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 22), st.sampled_from(CATALOGUE.outcome_names), st.booleans()), max_size=10))
def test_whatever_happens_counts_change_only_with_enough_unseen_cases(archive, events):
    archive.clear()
    LocalStep.objects.all().delete()
    last, unseen = {}, dict.fromkeys(CATALOGUE.outcome_names, 0)
    for number, outcome, erase in events:
        if erase and archive:
            del archive[next(iter(archive))]
        archive.release(number, outcome)
        unseen[outcome] += number
        if (counts := counted()) is None:
            continue
        released = [outcome for outcome, _typed in archive.values()]
        assert all(total <= released.count(name) for name, total in counts.cases.items())
        now = {name: table.sum() for name, table in counts.findings["age"].counts.items()} if counts.findings else {}
        assert all(total >= 5 for total in now.values())
        changed = [name for name in now if now[name] != last.get(name)]
        assert not changed or sum(unseen[name] for name in changed) >= 20
        assert all(unseen[name] >= 5 for name in changed)
        last, unseen = last | now, unseen | dict.fromkeys(changed, 0)
