"""What the upgrade takes an entry of 0.1.0 or 0.2.0 to have stated. tests/releases opens whole installations."""

from datetime import UTC, datetime, timedelta
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

restate = import_module("diagnosis.records.migrations.0008_stated_findings").restate


def at(hours):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours)


def row(kind, hours, findings, saved=None, **more):
    fields = {"lineage": uuid4(), "sources": {}, "dropped": [], "joins": None, **more}
    return SimpleNamespace(kind=kind, examined_at=at(hours), saved_at=at(saved or hours), findings=findings, **fields)


def test_the_values_of_0_1_0_are_traced_to_their_sources():
    rows = [row("first", 0, {"sex": "male", "rebound": "yes"}), row("again", 5, {"sex": "male", "rebound": "yes"})]
    for each in rows:
        each.supersedes_id, each.carried = None, []
    import_module("diagnosis.records.migrations.0003_one_course").trace(rows)
    restate(rows)
    assert [each.stated for each in rows] == [{"sex": "male", "rebound": "yes"}, {"rebound": "yes"}]


def test_carried_values_are_not_stated_and_removed_ones_are_taken_back():
    first = row("first", 0, {"sex": "male", "pregnant": "no"})
    again = row("again", 5, {"sex": "male", "rebound": "no"}, sources={"sex": first.lineage}, dropped=["pregnant"])
    correction = row("first", 0, {"sex": "female", "pregnant": "no"}, saved=6, lineage=first.lineage)
    restate([first, again, correction])
    assert (first.stated, again.stated) == (first.findings, {"rebound": "no", "pregnant": ""})
    assert (first.corrected, correction.corrected) == ([], ["sex"])


def test_a_backdated_examination_gives_back_the_scan_that_it_copied_from_a_later_one():
    rows = [row("first", 0, {}), row("again", 7, {"ct": "normal"}), row("again", 3, {"ct": "normal"}, saved=8)]
    restate(rows)
    assert [each.stated for each in rows] == [{}, {"ct": "normal"}, {}]


def test_only_results_for_an_earlier_examination_and_without_a_time_of_their_own_are_dated_back():
    first = row("first", 0, {})
    prompt, late = (row("results", hours, {}, joins=first.lineage) for hours in (1, 7))
    timed = row("results", 6, {}, saved=8, joins=first.lineage)
    restate([first, prompt, row("again", 5, {}), late, timed])
    assert [each.examined_at for each in (prompt, late, timed)] == [at(1), at(1), at(6)]
    assert late.saved_at == at(7)
