from dataclasses import replace

import numpy as np
import pytest

from knowledge.base.files import read_base, write_base
from knowledge.changes.edits import put_finding
from knowledge.engine import fit, parse, write_rule


def with_scale(base, name, **changes):
    finding = base.catalogue.finding(name)
    return read_base(write_base(put_finding(base, replace(finding, scale=replace(finding.scale, **changes)))))


def test_splitting_a_band_outdates_nothing_and_changes_no_probability(shipped):
    base = with_scale(shipped.base, "age", edges=(6, 11, 16, 21, 26, 30, 36, 46, 56, 66, 85))
    assert not base.outdated_rules
    model = fit(base.rule_set())
    for then, now in (("26-36", "26-30"), ("26-36", "30-36"), ("66+", "85+"), ("6-11", "6-11")):
        expected = shipped.model.posterior("Bef4", {"Alt10": then, "Sex2": "female"})
        np.testing.assert_allclose(model.posterior("Bef4", {"Alt10": now, "Sex2": "female"}), expected, atol=1e-4)


def test_a_new_smallest_value_renames_the_first_band_and_outdates_nothing(shipped):
    base = with_scale(shipped.base, "temperature", minimum=25)
    assert base.catalogue.finding("temperature").states != shipped.catalogue.finding("temperature").states
    assert not base.outdated_rules
    assert not base.outdated_base_rates


@pytest.mark.parametrize(
    ("text", "becomes"),
    [
        ("P([CRP6=50-100] OR [CRP6=100+])", "P([CRP6=50-150] OR [CRP6=150+])"),
        ("P([Losl2=yes] | [Sex2=male] AND NOT ([CRP6=100+] OR [CRP6=50-100]))", "AND ([CRP6=0-5] OR [CRP6=5-10] OR"),
        ("P(NOT [CRP6=5-10])", "P(NOT [CRP6=5-10])"),
        ("P([CRP6=100+])", None),
        ("P([CRP6=50-100] OR [CRP6=100+] | [CRP6=100+] OR [Sex2=male])", None),
    ],
)
def test_a_rule_is_said_again_only_if_it_means_the_same(shipped, text, becomes):
    rules = parse(f"{text} = 0.5;", shipped.catalogue.variables()).rules
    before = replace(shipped.base, rules=rules)
    base = with_scale(before, "crp", edges=(5, 10, 25, 50, 150))
    if becomes:
        assert becomes in write_rule(base.rules[0])
        assert not base.outdated_rules
    else:
        assert base.outdated_rules == before.rules


def test_moving_an_edge_and_moving_it_back_restores_every_rule(shipped):
    moved = with_scale(shipped.base, "crp", edges=(5, 10, 25, 50, 150))
    assert with_scale(moved, "crp", edges=(5, 10, 25, 50, 100)).rules == shipped.base.rules
