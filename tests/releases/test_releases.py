"""What any release stored opens whole in this one."""

import json
import lzma
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.releases.make import PASSWORD
from tests.support.processes import Installation

pytestmark = pytest.mark.server

HERE = Path(__file__).parent
RELEASES = sorted(path.stem for path in HERE.glob("*.backup"))

USE_IT = f"""
import io, json
from django.apps import apps
from django.core.management import call_command
from django.test import Client
from accounts.models import User
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.models import Episode, Examination
from knowledge import versions
from knowledge.base.files import hash_files
from knowledge.cohorts.stored import load_cases, stored_cohorts
from knowledge.editing import drafts, upgrade
from knowledge.editing.publishing import obstacle
from knowledge.models import Version
offered = upgrade.ensure_offered() is not None  # as each start does
counts = {{model._meta.label_lower: model._base_manager.count() for model in apps.get_models()}}
recent = Episode.objects.filter(retired_at=None, latest__isnull=False).exclude(disposition="transfer")
assert set(recent) == set(Episode.objects.filter(care__isnull=False))
pages = []
for name in "physician", "surgeon":
    client = Client(SERVER_NAME="localhost")
    client.post("/accounts/sign-in/", {{"login": name, "password": {PASSWORD!r}}})
    assert client.get("/patients/board/").status_code == 200
    for examination in Examination.objects.filter(episode__owner__username=name):
        page = client.get(examination.get_absolute_url())
        pages.append(page.status_code == 200 and examination.advice["shown"]["action"] in page.text)
bases = [hash_files(v.files) == v.fingerprint == versions.load(v.pk).fingerprint for v in Version.objects.all()]
bases += [bool(drafts.base_of(draft).rules) for draft in drafts.open_drafts()]
# A report of an earlier release lacks today's checks, so its draft waits for a new fit before it can be published.
bases += [bool(obstacle(d)) and d.report is None and d.fit_job.pending for d in drafts.open_drafts()]
bases += [len(load_cases(cohort, versions.live().catalogue)) == cohort.rows for cohort in stored_cohorts()]
saved = {{str(e.pk): [e.findings, e.typed, e.advice, e.recommendation] for e in Examination.objects.all()}}
given = {{str(e.pk): e.recommendation for e in Episode.objects.all()}}
flagged = Episode.objects.exclude(changed_by_upgrade_at=None)
client.force_login(User.objects.get(username="physician"))
flags = [[e.patient.pseudonym, e.latest.present.findings.get("appendix_diameter")] for e in flagged]
notices = ["changed-by-upgrade" in client.get("/patients/").text]
for episode in flagged:
    record_action(episode.owner, episode.latest, "transfer")
notices.append("changed-by-upgrade" in client.get("/patients/").text)
call_command("verify", stdout=(verified := io.StringIO()))
print(json.dumps([offered, counts, pages, bases, saved, given, flags, notices, verified.getvalue()]))
"""


def rows_in(backup, model):
    [table] = [each for each in json.loads(backup.read("manifest.json"))["tables"] if each["model"] == model]
    lines = backup.read(f"{model}.jsonl").splitlines()
    return [dict(zip(table["columns"], json.loads(line), strict=True)) for line in lines]


@pytest.mark.parametrize("form", ["database", "backup"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_released_installation_opens_whole(release, form, tmp_path):
    site = Installation(tmp_path, LEXMED_HOSTS="")
    if form == "backup":
        site.run("lexmed", "restore", HERE / f"{release}.backup")
    else:
        (tmp_path / "home").mkdir()
        (tmp_path / "home/lexmed.sqlite3").write_bytes(lzma.decompress((HERE / f"{release}.sqlite3.xz").read_bytes()))
        site.run("lexmed", "setup")
    with ZipFile(HERE / f"{release}.backup") as zip_file:
        stored = {table["model"]: table["rows"] for table in json.loads(zip_file.read("manifest.json"))["tables"]}
        examinations, episodes = (rows_in(zip_file, f"records.{name}") for name in ("examination", "episode"))

    offered, counts, pages, bases, saved, given, flags, notices, verified = site.python(USE_IT)
    # Newer shipped knowledge is offered by a job. Only the newest release can have the knowledge of this one.
    assert offered or release == RELEASES[-1]
    assert counts["knowledge.job"] >= stored.pop("knowledge.job") + offered
    assert saved == {e["id"]: [e["findings"], e["typed"], e["advice"], e["recommendation"]] for e in examinations}
    assert given == {episode["id"]: episode["recommendation"] for episode in episodes}
    # In 0.2.0 the re-examination of this open episode had forgotten its scan.
    assert flags == ([["Synthetic, observed", "9 mm"]] if release == "0.2.0" else [])
    assert notices == [bool(flags), False]
    # Amendments are derived, and more entries have one now that a duration grows between results.
    assert counts["records.amendment"] >= stored.pop("records.amendment", 0)
    assert {model: counts[model] for model in stored} == stored
    assert pages == [True] * stored["records.examination"]
    assert bases == [True] * 5
    assert f"All {len(pages)} examinations are reproduced" in verified
