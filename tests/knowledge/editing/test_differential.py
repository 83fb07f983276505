"""The differential's diseases, findings and rules, and the lines of treatment, through the editor's pages."""

from dataclasses import replace

from knowledge import versions
from knowledge.base.differential import DISEASE
from knowledge.base.files import fingerprint
from knowledge.changes import differential_edits, edits, rule_edits
from knowledge.changes.diff import difference
from knowledge.changes.merge import merge
from knowledge.changes.parts import assemble, split
from knowledge.changes.reconcile import without_unusable
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.engine import Is, Rule
from tests.knowledge.editing.desk import words
from tests.knowledge.editing.test_import_export import imported

COUGH = Is("cough", "yes")


def with_rule(base, disease, low, high):
    rule = Rule(COUGH, Is(DISEASE, disease), low, high)
    edited = rule_edits.put_rules(differential_edits.rules_as_base(base), [rule], instead_of=None, replacing=True)
    return differential_edits.with_rules_from(base, edited)


def test_an_admin_adds_a_disease_with_a_finding_and_rules_and_physicians_get_it(desk):
    desk.save("part_form", "kind=disease", label_en="Meckel", check_en="Scintigraphy")
    desk.save("part_form", "kind=clue&name=rectal_pain", **{"usual-yes": "2"})
    rule = {"outcomes": ["meckel"], "states": ["yes"], "how_often": "usually"}
    desk.save("differential_rule_form", "finding=rectal_pain", **rule)
    desk.save("differential_rule_text", text="P([Disease=meckel]) = 0.01;", rivals="replace")
    assert "Of all patients, 1% have Meckel." in words(desk.browse("differential_rules", outcome="meckel"))
    assert "Meckel: Scintigraphy Rules (2)" in words(desk.browse("differential"))
    assert "Of patients with Meckel, 78–90% have “Pain on rectal examination: yes”." in words(desk.review())
    assert desk.base.rules == versions.live().base.rules
    assert fingerprint(imported(desk, {"k.zip": desk.browse("export").content})) == fingerprint(desk.base)

    desk.publish()
    live = versions.live()
    advice = advise(live, read_findings(live.catalogue, {"age": "30", "rectal_pain": "yes"}))
    assert (advice.verdict.differential[0].check, len(live.resamples)) == ("Scintigraphy", 1)
    assert live.stored_differential.variables[0].name == DISEASE


def test_rules_in_conflict_are_named_and_one_can_be_disabled_there(desk):
    desk.save("differential_rule_text", text="P([cough=yes] | [Disease=pneumonia]) = 0.1;", rivals="keep")
    page = desk.review()
    assert "They are rules of the differential" in words(page)
    assert desk.url("differential_rule_change", "review") in page.content.decode()
    estimate, local = page.context["trouble"].rows
    assert (estimate.rule.origin, local.rule.origin) == ("estimate", "admin")
    desk.press("differential_rule_change", do=f"disable:{estimate.key}")
    desk.run_jobs()
    assert desk.draft.fit_report.trouble == ""


def test_deleting_takes_the_rules_along_but_moving_a_band_does_not(desk):
    assert "Delete them first" in words(desk.submit("part_form", "kind=clue&name=crp", edges="10; 60"))
    for verb in ("delete_disease:pneumonia", "delete_clue:crp"):
        desk.press("part_change", do=verb)
    left = desk.browse("differential_rules", q="crp").context["found"], repr(desk.base.differential)
    assert (left[0], "pneumonia" in left[1], "steady_pain" in left[1]) == (0, False, True)
    # A finding cannot be deleted while a guard asks for it.
    unasked = [
        replace(each, any_of=tuple(one for one in each.any_of if one.finding != "steady_pain"))
        for each in desk.base.situations
    ]
    without = edits.delete_finding(replace(desk.base, situations=tuple(unasked)), "steady_pain")
    assert "steady_pain" not in repr(without.differential)


def test_a_site_adds_its_drugs_to_a_line_of_treatment(desk):
    desk.save("guard_form", "name=pain_relief", text_en="Give the ward's usual analgesia.")
    assert desk.base.guard("pain_relief").treatment
    assert "Give the ward's usual analgesia." in words(desk.browse("pathway"))


def test_two_admins_changes_merge_and_collide_only_on_the_same_rule(shipped):
    base = shipped.base
    ours, theirs = with_rule(base, "pneumonia", 0.6, 0.7), with_rule(base, "gastritis", 0.2, 0.3)
    merged = merge(base, ours, theirs)
    assert merged.collisions == ()
    assert [change.verb for change in difference(base, merged.base)] == ["disabled", "added", "added"]
    assert [key.kind for key in merge(base, ours, with_rule(base, "pneumonia", 0.9, 1)).collisions] == [
        "differential_rule"
    ]


def test_an_upgrade_names_a_local_rule_whose_disease_is_gone(shipped):
    base = shipped.base
    ours = with_rule(base, "gastritis", 0.2, 0.3)
    merged = merge(base, ours, differential_edits.delete_disease(base, "gastritis"))
    parts, left_out = without_unusable(merged.parts, split(ours))
    assert "gastritis" not in repr(assemble(parts).differential)
    assert [text.partition(" = ")[0] for text in left_out] == ["P([cough=yes] | [Disease=gastritis])"]
