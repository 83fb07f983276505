"""Knowledge of format 2, as release 0.2.0 stored it."""

import pytest

from knowledge.appendicitis import shipped_base
from knowledge.base.formats import read_as_stored
from tests.support.released import released_files


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_findings_of_an_old_version_hold_as_the_shipped_ones_do(release):
    def holding(finding):
        scans = finding.positive, finding.positive_from, finding.conclusive
        return finding.holds, finding.holds_hours, *scans, finding.lapses_between

    old, shipped = read_as_stored(released_files(release)).catalogue, shipped_base().catalogue
    assert {f.name: holding(f) for f in old.findings} == {
        f.name: holding(shipped.finding(f.name)) for f in old.findings
    }
    assert holding(old.finding("ultrasound")) == ("imaging", 12, ("yes",), None, (), ())
