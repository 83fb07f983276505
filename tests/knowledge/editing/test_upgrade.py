"""A site whose live knowledge is what release 0.1.0 shipped, with or without changes of its own."""

from dataclasses import replace
from functools import cache, partial

import pytest

from knowledge import appendicitis, versions
from knowledge.base.files import hash_files
from knowledge.base.formats import read_as_stored, read_for_editing
from knowledge.changes import edits
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.editing import upgrade
from knowledge.editing.models import Draft
from knowledge.learning import fitting
from knowledge.models import Version
from tests.knowledge.editing.desk import Desk, words
from tests.support.archive import save
from tests.support.released import released_files

OLDER = "comes from older knowledge"
SHOCKED = {"age": "74", "sex": "male", "shock": "yes", "pain_rlq": "yes", "guarding": "none", "leukocytes": "11"}
SHOCKED |= {"rebound": "no", "crp": "4"}


@cache
def released():
    return fitting.build(read_as_stored(released_files("0.1.0")), resamples=0)


@pytest.fixture
def site(db, monkeypatch):
    for module in ("upgrade", "publishing"):
        monkeypatch.setattr(f"knowledge.editing.{module}.build", partial(fitting.build, resamples=1))
    files = released_files("0.1.0")
    versions.publish(released(), after=0, by=None, reason="", shipped_fingerprint=hash_files(files), files=files)


@pytest.fixture
def changed_site(site):
    matrix = released().base.cost_matrix()
    costs = {**matrix.costs, "operation": {**matrix.costs["operation"], "negative": 6100}}
    base = edits.put_costs(read_for_editing(released_files("0.1.0")), replace(matrix, costs=costs))
    descent = Version.objects.get().shipped_fingerprint
    versions.publish(replace(released(), base=base), after=1, by=None, reason="Audit", shipped_fingerprint=descent)


def advice_for_shock():
    return advise(versions.live(), read_findings(versions.live().catalogue, SHOCKED)).recommendation


def test_a_site_without_changes_gets_the_new_knowledge_and_is_told(site, cast, client, run_jobs):
    examination = save(cast.physician, typed=SHOCKED)
    given = dict(examination.advice)
    assert (advice_for_shock(), OLDER in words(client.get("/"))) == ("inpatient_observation", True)

    assert upgrade.ensure_offered() == upgrade.ensure_offered()
    run_jobs()
    assert (versions.live().base, advice_for_shock()) == (appendicitis.shipped_base(), "urgent_review")
    assert "an upgrade published new knowledge as version 2" in words(client.get("/"))
    examination.refresh_from_db()
    assert (examination.advice, upgrade.ensure_offered(), Draft.objects.count()) == (given, None, 0)


def test_a_site_with_changes_gets_a_draft_that_keeps_them_and_notices_until_it_publishes(
    changed_site, cast, client, client_of, run_jobs
):
    upgrade.ensure_offered()
    run_jobs()
    desk = Desk(client_of(cast.admin), run_jobs, Draft.objects.get().pk)
    assert (versions.live_number(), upgrade.ensure_offered()) == (2, None)
    assert OLDER in words(client.get("/"))
    assert "Review the draft that keeps this site" in words(desk.client.get("/knowledge/"))
    assert [check["name"] for check in desk.draft.report["checks"] if not check["passed"]] == []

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
