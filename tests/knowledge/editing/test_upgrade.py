"""A site whose live knowledge is what an earlier release shipped, with or without changes of its own."""

from dataclasses import replace
from functools import cache

import pytest

from knowledge import appendicitis, versions
from knowledge.appendicitis.reference_patient import FINDINGS, IMAGING, YOUNG_MAN
from knowledge.base.criteria import Condition, Situation
from knowledge.base.files import hash_files
from knowledge.base.formats import read_as_stored, read_for_editing
from knowledge.base.guards import Guard, Stage
from knowledge.base.knowledge_base import Knowledge
from knowledge.changes import edits
from knowledge.changes.parts import Key
from knowledge.clinical.advice import advise
from knowledge.clinical.checks import law_search
from knowledge.clinical.checks.stage_conflicts import stage_conflicts
from knowledge.clinical.values import read_findings
from knowledge.editing import upgrade
from knowledge.editing.forms.guards import GuardForm
from knowledge.editing.models import Draft
from knowledge.editing.rebase import Sides
from knowledge.learning import fitting
from knowledge.models import Version
from tests.knowledge.editing.desk import Desk, saved_untouched, words
from tests.support.archive import save
from tests.support.released import released_files

RELEASES = ("0.1.0", "0.2.0")
OLDER = "comes from older knowledge"
DYSURIA = Condition("dysuria", "is", "yes")
SHOCKED = {"age": "74", "sex": "male", "shock": "yes", "pain_rlq": "yes", "guarding": "none", "leukocytes": "11"}
SHOCKED |= {"rebound": "no", "crp": "4"}


@cache
def released(release):
    return fitting.build(read_as_stored(released_files(release)), resamples=0)


@pytest.fixture(params=RELEASES)
def site(request, db, few_drawn_patients):
    """Return the release that it has come from."""
    files, knowledge = released_files(request.param), released(request.param)
    versions.publish(knowledge, after=0, by=None, reason="", shipped_fingerprint=hash_files(files), files=files)
    return request.param


def before_stages(release):
    return read_for_editing(released_files(release))


def with_guard(base, name, **fields):
    """Return the base with a further guard, as a release before the stages would have stored it."""
    if fields.get("advises"):
        fields["stage"] = f"step_{len(base.stages)}"
        step = Stage(fields["stage"], {"en": "Step"}, yields=True)
        base = replace(base, stages=(*base.stages[:-1], step, base.stages[-1]))
    return edits.put_guard(base, Guard(name, {"en": f"Mind {name}."}, **({"all_of": (DYSURIA,)} | fields)))


def upgraded(release, site):
    return upgrade.carried_over(Sides.of(before_stages(release), site, appendicitis.shipped_base()), ())[0]


@pytest.fixture
def changed_site(site):
    base = before_stages(site)
    matrix = base.cost_matrix()
    costs = {**matrix.costs, "operation": {**matrix.costs["operation"], "negative": 6100}}
    base = edits.put_costs(base, replace(matrix, costs=costs))
    base = with_guard(
        base, "rigors", all_of=(Condition("temperature", "from", 39, by_range=True),), withholds=("home",)
    )
    young = (DYSURIA, Condition("age", "below", 5, by_range=True))
    base = with_guard(base, "dysuria", all_of=young, advises="further_workup")
    descent = Version.objects.get().shipped_fingerprint
    knowledge = replace(released(site), base=base)
    versions.publish(knowledge, after=1, by=None, reason="Audit", shipped_fingerprint=descent)


def advice_for_shock():
    return advise(versions.live(), read_findings(versions.live().catalogue, SHOCKED)).recommendation


def test_a_site_without_changes_gets_the_new_knowledge_and_is_told(site, cast, client, run_jobs):
    examination = save(cast.physician, typed=SHOCKED)
    given = dict(examination.advice)
    then = {"0.1.0": "inpatient_observation", "0.2.0": "urgent_review"}[site]
    assert (advice_for_shock(), OLDER in words(client.get("/"))) == (then, True)

    assert upgrade.ensure_offered() == upgrade.ensure_offered()
    run_jobs()
    assert (versions.live().base, advice_for_shock()) == (appendicitis.shipped_base(), "urgent_review")
    assert "an upgrade published new knowledge as version 2" in words(client.get("/"))
    examination.refresh_from_db()
    assert (examination.advice, upgrade.ensure_offered(), Draft.objects.count()) == (given, None, 0)


def test_a_site_with_changes_gets_a_draft_that_keeps_them_and_notices_until_it_publishes(
    changed_site, cast, client, client_of, run_jobs, monkeypatch
):
    monkeypatch.setattr(law_search, "PATIENTS", 200)
    upgrade.ensure_offered()
    run_jobs()
    desk = Desk(client_of(cast.admin), run_jobs, Draft.objects.get().pk)
    assert (versions.live_number(), upgrade.ensure_offered()) == (2, None)
    assert OLDER in words(client.get("/"))
    assert "Review the draft that keeps this site" in words(desk.client.get("/knowledge/"))
    assert [check.name for check in desk.draft.fit_report.broken] == ["stages_confirmed"]
    asked = words(desk.browse("guards"))
    assert "Cannot wait It advises “Specialist review” unless a guard of “Unstable” or “Shown” sets" in asked
    assert "Weighed It sets no advice, and it holds in every stage." in asked
    desk.press("part_change", do="confirm_stage:dysuria")
    assert "Stages to confirm" in words(desk.browse("guards"))
    desk.save("guard_form", "name=rigors", stage="outside")
    assert not desk.review().context["broken"]

    desk.publish()
    matrix = versions.live().base.cost_matrix()
    assert (matrix.costs["operation"]["negative"], matrix.tests) == (
        6100,
        appendicitis.shipped_base().cost_matrix().tests,
    )
    assert (advice_for_shock(), OLDER in words(client.get("/"))) == ("urgent_review", False)


def test_declining_ends_the_notice_and_keeps_the_sites_knowledge(changed_site, cast, client, client_of):
    client_of(cast.admin).post("/knowledge/upgrade/", {"live": 2, "decline": ""})
    assert (versions.live_number(), OLDER in words(client.get("/")), upgrade.ensure_offered()) == (2, False, None)


SCAN = (Condition("appendix_diameter", "from", 12, by_range=True),)


@pytest.mark.parametrize(
    ("own", "stage", "advises"),
    [
        ({"advises": "urgent_review", "urgent": True}, "unstable", "urgent_review"),
        ({"advises": "operation", "all_of": SCAN}, "shown", "operation"),
        ({"advises": "operation", "when": ("positive_image",)}, "shown", "operation"),
        ({"advises": "inpatient_observation", "unless": ("imaging_done",)}, "cannot_wait", "inpatient_observation"),
        (
            {"advises": "further_workup", "tests": ("ct",), "otherwise": "further_workup"},
            "cannot_wait",
            "further_workup",
        ),
        ({"advises": "further_workup"}, "cannot_wait", "specialist_review"),
        ({"advises": "outpatient_observation"}, "outside", "outpatient_observation"),
        ({"no_figure": True}, "outside", "specialist_review"),
        ({"withholds": ("home", "stay", "operate")}, "outside", "specialist_review"),
        ({"withholds": ("home",), "urgent": True}, "weighed", None),
    ],
)
def test_a_sites_own_guard_is_placed_by_what_it_does(own, stage, advises):
    *shipped, guard = sorted(
        upgraded("0.2.0", with_guard(before_stages("0.2.0"), "own", **own)).guards, key=lambda each: each.unconfirmed
    )
    assert (guard.name, guard.stage, guard.advises, guard.otherwise) == ("own", stage, advises, None)
    assert "stay" not in guard.withholds
    assert not any(condition.by_range for condition in guard.conditions)
    assert tuple(shipped) == appendicitis.shipped_base().guards


def test_own_guards_of_one_stage_win_in_their_old_order(shipped):
    site = with_guard(before_stages("0.2.0"), "watch", advises="inpatient_observation")
    knowledge = Knowledge(upgraded("0.2.0", with_guard(site, "cut", advises="operation")), shipped.model)
    advice = advise(knowledge, read_findings(knowledge.catalogue, {"age": "30", "sex": "male", "dysuria": "yes"}))
    assert (advice.recommendation, stage_conflicts(knowledge)) == ("inpatient_observation", ())


def test_a_changed_guard_that_the_release_has_rewritten_stays_whole(shipped):
    """The site's limit with the new guard's effects would leave a patient of four days to figures that nobody sees."""
    old = before_stages("0.2.0")
    site = edits.put_guard(old, replace(old.guard("long_pain"), all_of=(Condition("pain_hours", "from", 96),)))
    assert Sides.of(old, site, shipped.base).merged().collisions == (Key("guard", "long_pain"),)
    knowledge = Knowledge(upgraded("0.2.0", site), shipped.model)
    for scan in IMAGING.values():
        advice = advise(
            knowledge, read_findings(knowledge.catalogue, FINDINGS | YOUNG_MAN | scan | {"pain_hours": "100"})
        )
        assert advice.appendicitis is None
        assert advice.recommendation == ("further_workup" if advice.next_test else "specialist_review")
    assert advice.recommendation == "specialist_review"


def test_an_own_guard_keeps_its_situations_and_no_shipped_guard_takes_them_for_its_own():
    old, shipped = before_stages("0.2.0"), appendicitis.shipped_base()
    dropped, namesake = (Situation(name, {"en": name}, all_of=(DYSURIA,)) for name in ("dropped", "ill"))
    old = replace(old, situations=(*old.situations, dropped))
    site = replace(old, situations=(*old.situations, namesake))
    site = with_guard(site, "toddler", when=("dropped", "ill"), withholds=("home",))
    base = upgrade.carried_over(Sides.of(old, site, shipped), ())[0]
    kept = [each.name for each in base.situations if each not in shipped.situations]
    assert kept == list(base.guard("own_toddler").when) == ["dropped", "own_ill"]
    assert all(each in base.situations for each in shipped.situations)
    assert base.guard("toddler") == shipped.guard("toddler")


def test_a_sites_own_matrix_prices_the_specialist_on_its_own_scale():
    old = before_stages("0.2.0")
    costs = {action: {o: cost / 100 for o, cost in row.items()} for action, row in old.cost_matrix().costs.items()}
    base = upgraded("0.2.0", edits.put_costs(old, replace(old.cost_matrix(), name="own", costs=costs)))
    assert base.cost_matrix("own").costs == costs | {"specialist_review": costs["further_workup"]}


@pytest.mark.parametrize("release", RELEASES)
def test_no_guard_of_a_release_is_changed_by_saving_its_form(release):
    base = before_stages(release)
    assert all(saved_untouched(GuardForm, base, guard) == base for guard in base.guards)


def test_a_draft_that_was_open_during_the_upgrade_is_carried_into_the_stages(site, cast, client_of, run_jobs):
    desk = Desk(client_of(cast.admin), run_jobs)
    desk.save("guard_form", text_en="Own.", withholds=["home"], **{"all_of-0": "dysuria:is:yes"})
    upgrade.ensure_offered()
    run_jobs()
    desk.press("carry_over", live=2)
    own = Guard("own", {"en": "Own."}, withholds=("home",), all_of=(DYSURIA,), unconfirmed=True)
    assert edits.delete_guard(desk.base, "own").guards == appendicitis.shipped_base().guards
    assert (desk.base.guard("own"), desk.base.stages) == (own, appendicitis.shipped_base().stages)
