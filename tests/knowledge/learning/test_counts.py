import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from knowledge.clinical.cases import Cases
from knowledge.clinical.values import read_findings
from knowledge.learning.counts import CohortCounts, InvalidCounts, cohorts_of, count, merge
from tests.knowledge.learning.drawn import OUTCOMES, bare_base, with_edges

BASE = bare_base("leukocytes", "guarding", "rebound")
CATALOGUE = BASE.catalogue


def cases_of(rows):
    readings = [read_findings(CATALOGUE, findings) for _outcome, findings in rows]
    return Cases.from_readings(CATALOGUE, readings, outcomes=[outcome for outcome, _findings in rows])


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    recorded = [*OUTCOMES, "appendicitis", "no_appendicitis", None]
    choices = {"leukocytes": ["", "5", "10", "11.9", "25"], "guarding": ["", "none", "general"], "rebound": ["", "yes"]}
    return [
        (recorded[rng.integers(7)], {name: str(rng.choice(texts)) for name, texts in choices.items()})
        for _row in range(300)
    ]


@pytest.fixture(scope="module")
def counts(rows):
    return count(cases_of(rows), CATALOGUE, "trial", "f1", "Invented, für Tests")


def test_counts_agree_with_counting_row_by_row(rows, counts):
    band, option = {"5": 0, "10": 3, "11.9": 3, "25": 6}, {"none": 0, "general": 2}
    known = [(outcome, row) for outcome, row in rows if outcome]
    singles = Counter((outcome, band[row["leukocytes"]]) for outcome, row in known if row["leukocytes"])
    pairs = Counter(
        (outcome, option[row["guarding"]], band[row["leukocytes"]])
        for outcome, row in known
        if row["leukocytes"] and row["guarding"]
    )

    def cells(tables):
        return {(outcome, *cell): n for outcome, table in tables.items() for cell, n in np.ndenumerate(table) if n}

    assert counts.cases == Counter(outcome for outcome, _row in known)
    assert cells(counts.findings["leukocytes"].counts) == singles
    assert cells(counts.pair("guarding", "leukocytes")) == pairs


def test_a_finding_that_nobody_has_is_left_out():
    counts = count(cases_of([("inflamed", {"rebound": "yes"}), (None, {"guarding": "none"})]), CATALOGUE, "a", "")
    assert (list(counts.findings), counts.pairs, counts.total) == (["rebound"], {}, 1)


def test_counts_survive_their_file(counts):
    read = CohortCounts.from_json(counts.to_json())
    assert read == counts
    assert (read.name, read.fingerprint, read.credit) == ("trial", "f1", "Invented, für Tests")
    assert read.to_json() == counts.to_json()


def test_chunks_add_up_to_the_whole(rows, counts):
    chunks = [rows[:1], rows[1:3], rows[3:]]
    assert merge(count(cases_of(chunk), CATALOGUE, "trial", "f1", counts.credit) for chunk in chunks) == counts


def test_changed_bands_are_noticed(counts):
    assert counts.outdated(CATALOGUE) == ()
    assert counts.outdated(with_edges(BASE, "leukocytes", (6, 8, 11, 12, 15, 20)).catalogue) == ("leukocytes",)


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record.update(format=2),
        lambda record: record.pop("pairs"),
        lambda record: record.update(name=3),
        lambda record: record["cases"].update(inflamed=1),
        lambda record: record["findings"]["rebound"]["counts"].update(inflamed=[1]),
        lambda record: record["findings"]["rebound"]["counts"].update(inflamed=[-1, 3]),
        lambda record: record["findings"]["rebound"]["counts"].update(inflamed=[float("nan"), 3]),
        lambda record: record["findings"]["leukocytes"]["edges"].reverse(),
        lambda record: record["pairs"].update({"rebound nausea": {}}),
    ],
)
def test_damaged_counts_are_refused_with_their_file(counts, damage):
    record = json.loads(counts.to_json())
    damage(record)
    with pytest.raises(InvalidCounts, match=r"counts/site\.json: These counts are damaged"):
        cohorts_of(replace(BASE, counts={"site": json.dumps(record)}))
