import re

import pytest

from knowledge.base.files import fingerprint
from knowledge.engine import And, Is, Or, Rule
from knowledge.jobs.kinds import KINDS
from tests.knowledge.editing.desk import INFLAMED, RARE_REBOUND, REBOUND, FormValues, key_of, words

MIGRATION = Is("Migr2", "yes")


def local_rules(desk):
    return [rule for rule in desk.base.rules if rule.origin == "admin"]


def fitted(desk, event, given):
    return desk.fitted_model().probability(event, given)


def test_a_rule_reads_as_a_sentence_with_its_counts_value_and_whether_it_binds(desk, published):
    page = desk.client.get(
        "/knowledge/versions/1/rules/", {"finding": "Losl2", "outcome": "inflamed", "origin": "induced"}
    )
    rows = list(page.context["rows"])
    assert all("Rebound" in row.sentence and "an inflamed appendix" in row.sentence for row in rows)
    row = next(row for row in rows if (row.rule.event, row.rule.given) == (REBOUND, INFLAMED))
    joint = published.model.joint(["Bef4", "Losl2"], {})[0]
    value = joint[0] / joint.sum()
    assert float(row.value.rstrip("%")) == pytest.approx(100 * value, abs=0.051)
    assert (row.binds != "no") == (min(value - row.rule.low, row.rule.high - value) < 2e-6)
    assert f"{row.sentence} induced from cases: {row.rule.source} {row.counts} {row.interval} {row.value}" in words(
        page
    )


def test_search_finds_rules_by_words_and_source(desk):
    rows = desk.browse("rules", q="BÖHNER right lower").context["rows"]
    assert rows
    assert all("Böhner" in row.rule.source for row in rows)
    assert not desk.browse("rules", q="giraffe").context["rows"]


def test_the_guided_form_makes_one_rule_for_each_outcome_from_words(desk):
    bands = ["15k-20k", "20k+"]
    typed = {"outcomes": ["inflamed", "perforated"], "states": bands, "also": "Sex2=male", "how_often": "usually"}
    desk.add_rule(finding="Leuko7", **typed, source="Audit", rivals="keep")
    event = Or(tuple(Is("Leuko7", band) for band in bands))
    assert local_rules(desk) == [
        Rule(event, And((Is("Bef4", outcome), Is("Sex2", "male"))), 0.78, 0.9, "admin", "Audit")
        for outcome in ("inflamed", "perforated")
    ]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"rivals": ""}, "replaced or kept"),
        ({"how_often": "own", "low": "0.4", "high": "0.6"}, "Type 40"),
        ({"how_often": "own", "low": "60", "high": "40"}, "below the lower"),
        ({"how_often": "own", "low": "60"}, "both ends"),
        ({"how_often": "own", "low": "nan", "high": "140"}, "not a number"),
        ({"low": "60", "high": "70"}, "empty the two percentages"),
        ({"states": ["yes", "no"]}, "Every patient has one"),
    ],
)
def test_a_doubtful_rule_is_asked_about_and_not_saved(desk, typed, message):
    assert message in words(desk.submit("rule_form", "finding=Losl2", **{**RARE_REBOUND, "rivals": "keep", **typed}))
    assert desk.draft.revision == 1


def test_a_replacing_rule_holds_and_the_induced_ones_make_way_until_it_is_undone(desk, published):
    desk.add_rule(**{**RARE_REBOUND, "how_often": "own", "low": "80,5", "high": "85 %"}, rivals="replace")
    assert 0.805 - 1e-6 <= fitted(desk, REBOUND, INFLAMED) <= 0.85 + 1e-6
    assert [r.origin for r in desk.base.rules if (r.event, r.given) == (REBOUND, INFLAMED)] == ["admin"]
    assert not desk.review().context["broken"]
    desk.press("undo")
    assert fingerprint(desk.base) == fingerprint(published.base)


@pytest.mark.parametrize("verb", ["delete", "disable"])
def test_a_replacing_rule_that_is_taken_away_leaves_no_trace_in_the_induced_ones(desk, published, verb):
    desk.add_rule(finding="Leuko7", outcomes=["inflamed"], states=["15k-20k"], how_often="usually", rivals="replace")
    desk.run_jobs()
    desk.press("rule_change", do=f"{verb}:{key_of(desk.base, Is('Leuko7', '15k-20k'), INFLAMED, 'admin')}")
    desk.run_jobs()
    assert tuple(rule for rule in desk.base.rules if not rule.disabled) == published.base.rules


def test_the_literature_that_a_deleted_rule_replaced_is_pointed_to_and_takes_its_place_again(desk, published):
    desk.add_rule(finding="Migr2", outcomes=["inflamed"], states=["yes"], how_often="usually", rivals="replace")
    desk.run_jobs()
    page = desk.press("rule_change", do=f"delete:{key_of(desk.base, MIGRATION, INFLAMED, 'admin')}")
    assert "stay disabled until you enable them" in words(page)
    desk.run_jobs()
    desk.press("rule_change", do=f"enable:{key_of(desk.base, MIGRATION, INFLAMED, 'literature')}")
    desk.run_jobs()
    assert fingerprint(desk.base) == fingerprint(published.base)


def test_the_replacement_is_not_lost_to_a_change_that_comes_before_its_fit(desk):
    desk.add_rule(**RARE_REBOUND, rivals="replace")
    desk.set_cost("6100")
    assert fitted(desk, REBOUND, INFLAMED) <= 0.15 + 1e-6


def test_replacing_recognises_the_opposite_event_and_disables_the_literature(desk):
    desk.add_rule(finding="Migr2", outcomes=["inflamed"], states=["no"], how_often="rarely", rivals="replace")
    assert [(r.event, r.given, r.origin) for r in desk.base.rules if r.disabled] == [
        (MIGRATION, INFLAMED, "literature")
    ]


@pytest.mark.parametrize("how", ["smallest", "others", "adapt"])
def test_a_conflict_is_shown_in_words_and_repaired_in_one_click(desk, how):
    counted = next(rule for rule in desk.base.rules if (rule.event, rule.given) == (REBOUND, INFLAMED))
    desk.add_rule(**{**RARE_REBOUND, "how_often": "almost_always"}, rivals="keep")
    page = desk.review()
    trouble = page.context["trouble"]
    assert "Of patients with an inflamed appendix, 95–99% have “Rebound tenderness: yes”." in words(page)
    assert "admin" in {row.rule.origin for row in trouble.rows}
    assert "Why is this published" not in words(page)
    assert re.findall(r'<button name="how" value="(\w+)"', page.text) == ["others"]
    desk.press("repair", how=how if how in ("adapt", *(each.name for each in trouble.widenings)) else "smallest")
    value = fitted(desk, REBOUND, INFLAMED)
    assert counted.high - 1e-4 <= value <= 0.99
    if how != "smallest":
        assert value >= 0.95 - 1e-6


def test_a_rule_that_contradicts_the_prior_is_widened_and_the_prior_stays(desk, published):
    desk.save("rule_text", text="P([Bef4=inflamed]) = [0.6, 0.7];", rivals="keep")
    assert {row.rule.origin for row in desk.review().context["trouble"].rows} == {"prior", "admin"}
    page = desk.review()
    assert "It then has no effect: the model takes 32% with it and 32% without it." in words(page)
    assert '<button name="how"' not in page.text
    assert "a local rule no longer says what it said" in words(desk.press("repair", how="smallest"))
    assert fitted(desk, INFLAMED, None) == pytest.approx(published.base.prior["inflamed"])
    assert local_rules(desk)[0].low == pytest.approx(published.base.prior["inflamed"], abs=2e-3)


def test_changing_a_literature_rule_makes_a_local_one_that_does_not_borrow_its_source(desk):
    query = f"rule={key_of(desk.base, MIGRATION, INFLAMED, 'literature')}"
    desk.save("rule_form", query, low="50", high="60", rivals="keep")
    assert local_rules(desk) == [Rule(MIGRATION, INFLAMED, 0.5, 0.6, "admin")]
    assert [rule.origin for rule in desk.base.rules if rule.disabled] == ["literature"]
    desk.save("rule_form", f"rule={key_of(desk.base, MIGRATION, INFLAMED, 'admin')}", high="65", rivals="keep")
    assert local_rules(desk) == [Rule(MIGRATION, INFLAMED, 0.5, 0.65, "admin")]


def test_a_rule_beyond_the_guided_form_still_has_its_interval_changed_there(desk):
    desk.save("rule_text", text="P([Losl2=yes] OR [Migr2=yes]) = [0.1, 0.9];", rivals="keep")
    event = Or((REBOUND, MIGRATION))
    desk.save("rule_form", f"rule={key_of(desk.base, event, None, 'admin')}", low="20", rivals="keep")
    assert local_rules(desk) == [Rule(event, None, 0.2, 0.9, "admin")]


def test_rules_are_disabled_enabled_and_deleted_and_a_gap_breaks_a_check(desk, published):
    rule = Is("RektS2", "yes"), INFLAMED
    origin = next(each.origin for each in desk.base.rules if (each.event, each.given) == rule)
    key = key_of(desk.base, *rule, origin)
    desk.press("rule_change", do=f"disable:{key}")
    assert [row.key for row in desk.browse("rules", state="disabled").context["rows"]] == [key]
    desk.press("rule_change", do=f"enable:{key}")
    assert fingerprint(desk.base) == fingerprint(published.base)
    desk.press("rule_change", do=f"delete:{key}")
    assert "“Pain on rectal examination” has none for: Inflamed appendix." in words(desk.review())
    desk.press("repair", how="adapt")
    assert "no_gaps" not in desk.broken()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\r\nP([Losl=yes]) = 0.5;", "line 2, column 4"),
        ("var Moon{full, new}; P([Moon=full]) = 0.5;", "Only rules go here"),
        ("// nothing", "holds no rule"),
        ('P([Losl2=yes]) = 0.5 {source: "\\ud800"};', "There is a problem"),
    ],
)
def test_text_that_is_no_rule_is_refused_and_kept(desk, text, message):
    response = desk.submit("rule_text", text=text, rivals="keep")
    assert message in words(response)
    assert FormValues(response).values["text"] == [text]


def test_a_source_stays_text(desk):
    desk.add_rule(**RARE_REBOUND, rivals="keep", source='<b>"bold"</b>')
    assert "&lt;b&gt;&quot;bold" in desk.browse("rules").content.decode()


@pytest.mark.parametrize("rivals", ["replace", "keep"])
def test_a_rule_that_is_disabled_saved_and_enabled_gives_the_same_knowledge_again(desk, rivals, monkeypatch):
    monkeypatch.setitem(KINDS, "fit_draft", lambda run: run.finish({}))
    desk.add_rule(**RARE_REBOUND, rivals=rivals)
    desk.run_jobs()
    before, key = fingerprint(desk.base), key_of(desk.base, REBOUND, INFLAMED, "admin")
    desk.press("rule_change", do=f"disable:{key}")
    desk.run_jobs()
    desk.save("rule_form", f"rule={key}", rivals="replace")
    assert [rule.disabled for rule in local_rules(desk)] == [True]
    desk.press("rule_change", do=f"enable:{key}")
    desk.run_jobs()
    assert fingerprint(desk.base) == before
