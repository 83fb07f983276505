"""Freeze a small synthetic installation of this release: `python -m tests.releases.make`.

Run it once for each release that changes what is stored. Never regenerate the files of an earlier one.
"""

import lzma
import os
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from knowledge.base.files import fingerprint
from lexmed import __version__

HERE = Path(__file__).parent
PASSWORD = "only for the frozen release"


def fill():
    from allauth.mfa.models import Authenticator
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.utils import timezone

    from accounts import links
    from diagnosis.api import tokens
    from diagnosis.records.course.examinations import Submission, save_examination
    from diagnosis.records.course.targets import Correction
    from diagnosis.records.models import Examination
    from diagnosis.records.patients import Identity
    from diagnosis.records.sharing.release import release_episode
    from diagnosis.review import analyses
    from diagnosis.review.comments import mark_reviewed
    from knowledge import versions
    from knowledge.appendicitis import shipped_base
    from knowledge.cohorts import uploads
    from knowledge.editing import drafts
    from knowledge.jobs.running import run_job, unattended
    from knowledge.learning.fitting import build
    from knowledge.tables import ColumnMapping
    from lexmed.demo.shift import draw_shift
    from lexmed.demo.synthetic import create_people, draw_history

    people = {person.username: person for person in create_people()}
    for person in people.values():
        person.set_password(PASSWORD)
        person.save()
    physician, admin = people["physician"], people["knowledge-admin"]
    Authenticator.objects.create(user=people["account-manager"], type="totp", data={"secret": "A" * 32})
    links.invite(people["account-manager"], "Synthetic newcomer", ["reviewer"])

    base = shipped_base()
    versions.publish(build(base, resamples=3), after=0, by=None, reason="", shipped_fingerprint=fingerprint(base))
    draw_history(versions.live(), [physician, people["surgeon"]], count=24)
    draw_shift(versions.live(), [physician, people["surgeon"], people["night-physician"]])

    rarer = replace(base, prior={"inflamed": 0.2, "perforated": 0.05, "negative": 0.65, "other": 0.1})
    versions.publish(
        build(rarer, resamples=3), after=1, by=admin, reason="Prior", shipped_fingerprint=fingerprint(base)
    )
    typed = {"age": "23", "sex": "männlich", "leukocytes": "13.000", "crp": "<5", "temperature": "101.3"}
    save_examination(physician, Identity("Synthetic ü, “quoted”"), Submission("a", typed), versions.live())
    mistaken = Examination.objects.get(key="a")
    save_examination(physician, Correction(mistaken, "Typo"), Submission("b", typed | {"age": "32"}), versions.live())

    # A correction of the first of two examinations amends the second, which carries the value.
    lasting = {"age": "24", "sex": "female", "pregnant": "no", "migration": "yes", "pain_hours": "10"}
    signs = {"pain_rlq": "yes", "guarding": "none", "rebound": "no", "leukocytes": "11"}
    scan = {"ultrasound": "yes", "appendix_seen": "yes", "appendix_diameter": "9"}
    earlier = Submission("c", lasting | signs | scan, examined_at=timezone.now() - timedelta(hours=8))
    first = save_examination(physician, Identity("Synthetic, observed"), earlier, versions.live())
    again = lasting | signs | {"pain_hours": "18", "leukocytes": "7"}
    save_examination(physician, first.episode, Submission("d", again), versions.live())
    corrected = Submission("e", earlier.typed | {"age": "25"})
    save_examination(physician, Correction(first, "Age"), corrected, versions.live())

    release_episode(physician, mistaken.episode, for_review=True, for_learning=False)
    mark_reviewed(people["reviewer"], mistaken.episode, "A synthetic comment")
    analyses.ask(people["reviewer"], "replay", {"sides": [{"version": n, "costs": base.default_costs} for n in (1, 2)]})

    drafts.start(base, version=2, title="Back to the shipped prior", by=admin)
    table = (HERE.parent.parent / "examples" / "patients.csv").read_bytes()
    upload = uploads.start(admin, SimpleUploadedFile("patients.csv", table), ColumnMapping())
    tokens.issue(physician, "Synthetic ward system", 30)

    def work():
        while job := unattended().first():
            run_job.apply((job.pk,), throw=True)
        upload.refresh_from_db()

    work()
    uploads.start_check(upload, uploads.mapping_of(upload))
    work()
    uploads.store(upload, "synthetic", replacing=False)


def main():
    import django
    from django.core.management import call_command

    from lexmed.operations import home

    django.setup()
    from lexmed.operations.backup.making import back_up

    call_command("migrate", verbosity=0)
    fill()
    back_up(HERE / f"{__version__}.backup", lambda share: None)
    copy = home.location() / "copy"
    with closing(sqlite3.connect(home.database_file())) as database:
        database.execute("VACUUM INTO ?", [str(copy)])
    (HERE / f"{__version__}.sqlite3.xz").write_bytes(lzma.compress(copy.read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            LEXMED_HOME=folder, LEXMED_DEMO="1", DATABASE_URL="", DJANGO_SETTINGS_MODULE="lexmed.settings"
        )
        main()
