"""Changes and outdated rules are put in the words of the form, not in the names of the files."""

from dataclasses import replace

from knowledge.changes import edits
from knowledge.changes.diff import difference
from knowledge.editing.former_words import changes_between
from knowledge.learning.counts import cohorts_of
from tests.knowledge.editing.desk import Desk, words
from tests.support.archive import publish_again


def test_the_rules_of_a_deleted_finding_keep_its_label_in_later_versions(desk, published):
    finding = published.catalogue.finding("rectal_pain")
    without = edits.delete_finding(published.base, finding.name)
    publish_again(**{name: getattr(without, name) for name in without.__dataclass_fields__})
    later = Desk(desk.client, desk.run_jobs)
    page = words(later.browse("rules", state="outdated"))
    assert (f"“{finding.label}: yes”" in page, finding.variable in page) == (True, False)
    later.press("rule_change", do="delete_outdated:")
    subjects = [change.subject for change in changes_between(without, later.base)]
    assert subjects
    assert all(finding.label in subject for subject in subjects)


def test_a_changed_cohort_says_what_differs(shipped):
    old = next(each for each in cohorts_of(shipped.base) if each.name == "regensburg")
    sex = replace(old.findings["sex"], counts={name: row[::-1] for name, row in old.findings["sex"].counts.items()})
    new = replace(old, credit="Counted here.", findings={**old.findings, "sex": sex})
    (change,) = difference(shipped.base, replace(shipped.base, counts={**shipped.base.counts, old.name: new.to_json()}))
    men, women = sum(old.findings["sex"].counts.values())
    assert change.after == ("Source: Counted here.", f"Sex: male ({women}); female ({men})")
