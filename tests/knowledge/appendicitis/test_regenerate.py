import pytest

from knowledge.appendicitis import shipped_base, shipped_files
from knowledge.appendicitis.regenerate import generated_files
from knowledge.base.files import fingerprint
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import induce

GENERATED = ("counts/lexmed.json", "counts/regensburg.json", "rules/variables.pit", "rules/induced.pit")


def test_the_shipped_rules_follow_from_the_shipped_counts():
    assert generated_files(None) == {path: shipped_files()[path] for path in GENERATED}


@pytest.mark.slow
def test_the_shipped_files_follow_from_the_cohorts(shared):
    paths = (*GENERATED, "differential/counted.pit")
    assert generated_files(shared / "data") == {path: shipped_files()[path] for path in paths}


def test_inducing_the_shipped_knowledge_again_changes_nothing():
    base = shipped_base()
    assert fingerprint(induce(base, cohorts_of(base))) == fingerprint(base)


def test_each_shipped_cohort_has_its_size_fingerprint_and_credit():
    lexmed, regensburg = cohorts_of(shipped_base())
    assert lexmed.cases == {"appendicitis": 274, "no_appendicitis": 188}
    assert regensburg.cases == {"inflamed": 345, "perforated": 118, "no_appendicitis": 317}
    assert len(lexmed.fingerprint) == len(regensburg.fingerprint) == 64
    assert "CC BY-NC" in regensburg.credit
    assert "Ertel" in lexmed.credit
