"""An admin adds an action, a disposition, an outcome and a finding by importing files, and no code changes."""

import tomllib
from dataclasses import replace

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from knowledge import versions
from knowledge.appendicitis import shipped_base, shipped_files
from knowledge.base.files import hash_files, read_base
from knowledge.base.formats import read_as_stored
from knowledge.base.knowledge_base import Knowledge
from knowledge.changes.zipfile_io import export
from knowledge.clinical.checks.patients import CheckPatients
from knowledge.editing.models import Draft
from knowledge.engine import fit
from knowledge.models import Version
from tests.knowledge.editing.desk import Desk, words
from tests.support.released import released_files

ADDED = """
[[outcomes]]
name = "stone"
labels = { en = "Ureteric stone" }

[[actions]]
name = "family_doctor"
labels = { en = "See the family doctor" }
disposition = "referred_out"

[[findings]]
name = "groin_pain"
section = "abdomen"
variable = "Groin2"
labels = { en = "Groin pain" }
"""
GROIN = "P([Groin2=yes] | [Bef4=stone]) = 0.9; P([Groin2=yes] | NOT [Bef4=stone]) = 0.05;"


def extended_files():
    files = shipped_files()
    catalogue = tomllib.loads(files["findings.toml"] + ADDED)
    catalogue["dispositions"].append({"name": "referred_out", "kind": "home", "labels": {"en": "Referred"}})
    costs = tomllib.loads(files["costs.toml"])
    for matrix in costs["matrices"]:
        matrix["costs"]["family_doctor"] = {
            name: cost / 2 for name, cost in matrix["costs"]["outpatient_observation"].items()
        }
        for row in matrix["costs"].values():
            row["stone"] = row["negative"]
    prior = dict(shipped_base().prior, stone=0.03)
    prior["negative"] -= 0.03
    return files | {
        "findings.toml": tomli_w.dumps(catalogue),
        "costs.toml": tomli_w.dumps(costs),
        "rules/prior.pit": "".join(f"P([Bef4={name}]) = {share:.4f};" for name, share in prior.items()),
        "rules/admin.pit": GROIN,
    }


def test_the_form_gives_guarded_advice_with_an_added_action_outcome_and_finding(desk, client):
    desk.client.post(reverse("editing:import"), {"files": SimpleUploadedFile("k.zip", export(extended_files()))})
    Desk(desk.client, desk.run_jobs, Draft.objects.latest("pk").pk).publish()
    well = next(dict(each.findings) for each in shipped_base().examples if each.name == "reassuring")

    def advice(**more):
        return client.post("/", well | more).context["briefing"].advice

    page = words(client.post("/", well))
    assert all(text in page for text in ("Groin pain", "Ureteric stone", "See the family doctor", "re-check"))
    assert advice().recommendation == "family_doctor"
    assert "return_precautions" in [caution.name for caution in advice().cautions]
    assert advice(groin_pain="yes").probabilities["stone"] > 5 * advice(groin_pain="no").probabilities["stone"]
    for guarded in ({"shock": "yes"}, {"age": "80"}, {"temperature": ""}):
        assert "family_doctor" in advice(**guarded).withheld
        assert versions.live().catalogue.kinds[advice(**guarded).recommendation] == "stay"


def test_the_checks_correct_for_the_prior_whatever_the_outcomes():
    base = read_base(extended_files())
    rare = replace(base, prior={"inflamed": 0.01, "perforated": 0.01, "negative": 0.6, "other": 0.28, "stone": 0.1})
    patients = CheckPatients(Knowledge(rare, fit(rare.rule_set())))
    assert patients.at_reference({}) == pytest.approx(0.5, abs=1e-5)
    assert patients.at_reference({}, "perforated", "appendicitis") == pytest.approx(0.2, abs=1e-5)


@pytest.mark.django_db
def test_a_draft_of_a_format_1_version_converts_its_guards_and_restoring_does_not(cast, client_of, run_jobs):
    files = released_files("0.1.0")
    base = read_as_stored(files)
    old = Knowledge(base, fit(base.rule_set()))
    for after in (0, 1):
        versions.publish(old, after=after, by=None, reason="", shipped_fingerprint=hash_files(files), files=files)
    desk = Desk(client_of(cast.admin), run_jobs)
    assert {name for guard in desk.base.guards for name in guard.withholds} == {"home", "stay", "operate"}
    assert "Withholds: Going home" in words(desk.review())

    desk.client.post(reverse("editing:restore", args=[1]), {"live": 2, "reason": "Back"})
    restored = Version.objects.get(number=3)
    assert (restored.files, restored.fingerprint) == (files, hash_files(files))
