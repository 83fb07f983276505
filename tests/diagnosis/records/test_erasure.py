import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from diagnosis.records.course.examinations import Correction, withdraw_examination
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.models import Patient, PendingScrub
from diagnosis.records.patients import Identity, change_identity
from diagnosis.records.privacy import scrubbing
from diagnosis.records.privacy.erasure import erase_patient
from diagnosis.records.sharing import handover
from tests.support.archive import CLASSIC, Form, confirm, save
from tests.support.processes import wait_until


@pytest.mark.django_db(transaction=True)
def test_erasure_leaves_nothing_in_any_table_or_in_the_database_file(doctor, cast, signed_in, client_of):
    if connection.vendor == "sqlite":
        # It misses about one row in some thousands. Without it, what removes those must remove everything.
        connection.cursor().execute("PRAGMA secure_delete=OFF")
    first = save(doctor, Identity("zqx-pseudonym", "zqx-first-name", record_number="zqx-number"))
    patient = first.episode.patient
    change_identity(doctor, patient, Identity(name="zqx-second-name", record_number="zqx-number"), revision=1)
    corrected = save(doctor, Correction(first, "zqx-correction"), {**CLASSIC, "crp": "123.4567"})
    record_action(doctor, corrected, "transfer", "zqx-action")
    withdraw_examination(doctor, save(doctor, first.episode), "zqx-withdrawal")
    confirm(doctor, first, "other", diagnosis="zqx-diagnosis")
    handover.offer(doctor, patient, cast.colleague)
    for address in (reverse("records:details", args=[patient.pk]), reverse("records:new")):
        expired = client_of(doctor)
        form = Form.at(expired, address)
        expired.logout()
        form.send({"record-record_number": "zqx-number"})
    signed_in.post("/patients/", {"query": "zqx-second-name"})

    erase = reverse("records:erase", args=[patient.pk])
    signed_in.post(erase, {"understood": ""})
    assert Patient.objects.exists()
    signed_in.post(erase, {"understood": "on"})

    assert not [model for model in apps.get_app_config("records").get_models() if model.objects.exists()]
    assert "zqx" not in repr(dict(signed_in.session))
    if connection.vendor == "sqlite":
        assert not traces()
        connection.close()


def traces():
    database = Path(connection.settings_dict["NAME"])
    # In another process: closing the file here would drop SQLite's locks on it.
    search = subprocess.run(["grep", "-qE", r"zqx|123\.4567", *database.parent.glob(f"{database.name}*")])
    return {0: True, 1: False}[search.returncode]


@pytest.mark.django_db(transaction=True)
def test_an_erasure_during_a_stalled_backup_lets_saves_through_and_finishes_by_itself(doctor, monkeypatch):
    patient = save(doctor, Identity("zqx")).episode.patient
    if connection.vendor != "sqlite":
        erase_patient(doctor, patient)
        assert not PendingScrub.objects.exists()
        return
    monkeypatch.setattr(scrubbing, "QUIET_SECONDS", 0.1)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as backup:
        backup.executescript("BEGIN; SELECT * FROM records_patient")
        erase_patient(doctor, patient)
        save(doctor)
        assert PendingScrub.objects.exists()
        assert traces()
    wait_until(lambda: not PendingScrub.objects.exists())
    assert not traces()


@pytest.mark.django_db(transaction=True)
def test_the_rewrite_gives_way_to_a_save(doctor, monkeypatch, tmp_path):
    if connection.vendor != "sqlite":
        return
    locked = tmp_path / "locked"
    endless = "import sqlite3, sys, time; held = sqlite3.connect(sys.argv[1]).execute('BEGIN IMMEDIATE')"
    endless += f"; open({str(locked)!r}, 'w'); time.sleep(60)"
    monkeypatch.setattr(scrubbing, "_VACUUM", endless)
    monkeypatch.setattr(scrubbing, "QUIET_SECONDS", 0)
    with ThreadPoolExecutor() as pool:
        rewritten = pool.submit(scrubbing._vacuum_unless_wanted)
        wait_until(locked.exists)
        assert save(doctor).pk
        assert rewritten.result() is False
