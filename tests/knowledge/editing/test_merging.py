from dataclasses import replace

import pytest

from knowledge import versions
from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Finding
from knowledge.base.criteria import Condition
from knowledge.base.files import fingerprint
from knowledge.base.guards import Guard
from knowledge.changes import edits, pathway_edits, rule_edits
from knowledge.changes.diff import difference
from knowledge.changes.merge import INDUCED, merge
from knowledge.changes.parts import Key
from knowledge.engine import Is, Rule
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import induce
from tests.knowledge.editing.desk import INFLAMED, REBOUND, Desk, key_of, words

BASE = shipped_base()
KEY = key_of(BASE, REBOUND, INFLAMED, "induced")
PSOAS = Finding("psoas", "abdomen", {"en": "Psoas sign"}, "Psoas")


def with_interval(base, low, high, key=KEY):
    rules = rule_edits.keyed(base.rules)
    rules[key] = replace(rules[key], low=low, high=high)
    return replace(base, rules=tuple(rules.values()))


def test_a_side_that_changed_nothing_leaves_the_other_exactly_as_it_is():
    reordered = replace(BASE.catalogue, findings=(PSOAS, *reversed(BASE.catalogue.findings)))
    changed = replace(rule_edits.delete_rule(BASE, KEY), catalogue=reordered, guards=BASE.guards[1:])
    for merged in (merge(BASE, changed, BASE), merge(BASE, BASE, changed), merge(BASE, changed, changed)):
        assert (fingerprint(merged.base), merged.collisions) == (fingerprint(changed), ())


def test_a_disabled_rule_takes_the_other_sides_interval_and_stays_disabled():
    merged = merge(BASE, rule_edits.switch_rule(BASE, KEY, disabled=True), with_interval(BASE, 0.5, 0.7))
    rule = merged.parts[Key("rule", KEY)]
    assert (rule.low, rule.high, rule.disabled, merged.collisions) == (0.5, 0.7, True, ())


def test_deleting_collides_with_changing():
    key = next(key for key, rule in rule_edits.keyed(BASE.rules).items() if rule.origin == "literature")
    sides = BASE, rule_edits.delete_rule(BASE, key), with_interval(BASE, 0.5, 0.7, key)
    assert merge(*sides).collisions == (Key("rule", key),)
    assert Key("rule", key) not in merge(*sides).parts
    assert merge(*sides, yielded=[Key("rule", key)]).parts[Key("rule", key)].low == 0.5


def test_induced_rules_that_both_sides_moved_are_induced_again_without_a_question():
    merged = merge(BASE, with_interval(BASE, 0.4, 0.6), with_interval(BASE, 0.5, 0.7))
    assert (merged.collisions, merged.adapt) == ((), True)


def test_two_conversions_of_one_unit_are_never_mixed():
    unit = BASE.catalogue.finding("crp").scale.other_units[0]
    ours, theirs = (
        pathway_edits.replace_unit(BASE, "crp", unit.name, replace(unit, **change))
        for change in ({"factor": unit.factor * 10}, {"divisor": unit.divisor / 10})
    )
    merged = merge(BASE, ours, theirs)
    assert (merged.collisions, merged.base.catalogue) == ((Key("finding", "crp"),), ours.catalogue)


def test_rules_from_one_side_are_said_again_in_the_other_sides_new_bands():
    age = BASE.catalogue.finding("age")
    banded = edits.put_finding(BASE, replace(age, scale=replace(age.scale, edges=(*age.scale.edges, 80))))
    oldest = Rule(Is(age.variable, age.states[-1]), INFLAMED, 0.01, 0.2, "admin")
    merged = merge(BASE, replace(BASE, rules=(*BASE.rules, oldest)), banded)
    assert (merged.collisions, merged.base.outdated_rules) == ((), ())
    assert [rule.high for rule in merged.base.rules if rule.origin == "admin"] == [0.2]


@pytest.mark.slow
def test_two_inductions_are_never_mixed():
    # Without edges between findings, an induction is quick.
    ours, theirs = (induce(BASE, [replace(cohort, pairs={})]) for cohort in cohorts_of(BASE))
    assert merge(BASE, ours, theirs).collisions == (INDUCED,)
    for yielded, expected in (((), ours), ([INDUCED], theirs)):
        assert not difference(merge(BASE, ours, theirs, yielded).base, expected)


def upgraded(desk):
    response = desk.client.post("/knowledge/upgrade/", {"live": versions.live_number()})
    return Desk(desk.client, desk.run_jobs, int(response.url.split("/")[-2]))


def test_newer_shipped_knowledge_is_offered_as_a_draft_that_keeps_the_sites_changes(desk, release):
    desk.set_cost("6100")
    desk.publish()
    assert "newer knowledge" not in words(desk.client.get("/knowledge/"))

    matrix = BASE.cost_matrix()
    cheaper = replace(matrix, costs={**matrix.costs, "operation": {**matrix.costs["operation"], "negative": 5000}})
    second = edits.put_costs(edits.put_finding(BASE, PSOAS), cheaper)
    release(second)
    assert "newer knowledge" in words(desk.client.get("/knowledge/"))
    assert "Changed on both sides" in words(desk.client.get("/knowledge/upgrade/"))
    offer = upgraded(desk)
    assert "psoas" not in versions.live().catalogue
    offer.publish()
    assert "psoas" in versions.live().catalogue
    assert versions.live().base.cost_matrix().costs["operation"]["negative"] == 6100
    assert "newer knowledge" not in words(desk.client.get("/knowledge/"))

    # The next release is compared with this one, or its removal of the finding would look like the site's addition.
    release(edits.delete_finding(second, "psoas"))
    assert "psoas" not in upgraded(desk).base.catalogue


def test_a_shipped_guard_on_a_finding_that_the_site_removed_is_named_and_left_out(desk, release):
    desk.press("part_change", do="delete_finding:rectal_pain")
    desk.publish()
    release(
        edits.put_guard(
            BASE, Guard("urine", {"en": "Test the urine."}, all_of=(Condition("rectal_pain", "is", "yes"),))
        )
    )
    offer = upgraded(desk)
    assert "gone here: Test the urine." in words(offer.review())
    assert offer.base.guards == BASE.guards


def test_a_guard_is_merged_by_field_but_its_conditions_as_one():
    guard, young = BASE.guards[0], Condition("age", "below", 9)
    worded, narrow, wide = (
        edits.put_guard(BASE, replace(guard, **change))
        for change in ({"texts": {"en": "Call"}}, {"all_of": (young,)}, {"any_of": (young,)})
    )
    merged = merge(BASE, worded, narrow)
    assert (merged.base.guards[0], merged.collisions) == (replace(guard, texts={"en": "Call"}, all_of=(young,)), ())
    assert merge(BASE, narrow, wide).collisions == (Key("guard", guard.name),)
    assert merge(BASE, narrow, wide).base.guards == narrow.guards
