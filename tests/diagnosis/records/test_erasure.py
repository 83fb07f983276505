import importlib
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import Correction
from diagnosis.records.models import Patient, PendingScrub
from diagnosis.records.patients import Identity, change_identity
from diagnosis.records.privacy import scrubbing
from diagnosis.records.privacy.erasure import erase_patient
from diagnosis.records.sharing import handover
from lexmed.cli import site
from tests.support.archive import CLASSIC, Form, confirm, save
from tests.support.processes import wait_until


@pytest.mark.django_db(transaction=True)
def test_erasure_leaves_nothing_in_any_table_or_in_the_database_file(doctor, cast, signed_in, client_of):
    if connection.vendor == "sqlite":
        # It misses about one row in some thousands. Without it, what removes those must remove everything.
        connection.cursor().execute("PRAGMA secure_delete=OFF")
    first = save(doctor, Identity("zqxjw-pseudonym", "zqxjw-first-name", record_number="zqxjw-number"))
    patient = first.episode.patient
    change_identity(doctor, patient, Identity(name="zqxjw-second-name", record_number="zqxjw-number"), revision=1)
    corrected = save(doctor, Correction(first, "zqxjw-correction"), {**CLASSIC, "crp": "123.4567"})
    record_action(doctor, corrected, "transfer", "zqxjw-action")
    withdraw_examination(doctor, save(doctor, first.episode), "zqxjw-withdrawal")
    confirm(doctor, first, "other", diagnosis="zqxjw-diagnosis")
    handover.offer(doctor, patient, cast.colleague)
    for address in (reverse("records:details", args=[patient.pk]), reverse("records:new")):
        expired = client_of(doctor)
        form = Form.at(expired, address)
        expired.logout()
        form.send({"record-record_number": "zqxjw-number"})
    signed_in.post("/patients/", {"query": "zqxjw-second-name"})

    erase = reverse("records:erase", args=[patient.pk])
    signed_in.post(erase, {"understood": ""})
    assert Patient.objects.exists()
    signed_in.post(erase, {"understood": "on"})

    filled = [model for model in apps.get_app_config("records").get_models() if model.objects.exists()]
    assert filled == ([] if connection.vendor == "sqlite" else [PendingScrub])
    assert "zqxjw" not in repr(dict(signed_in.session))
    if connection.vendor == "sqlite":
        assert not traces()
        connection.close()


def traces():
    database = Path(connection.settings_dict["NAME"])
    # In another process: closing the file here would drop SQLite's locks on it.
    search = subprocess.run(["grep", "-qE", r"zqxjw|123\.4567", *database.parent.glob(f"{database.name}*")])
    return {0: True, 1: False}[search.returncode]


@pytest.mark.django_db(transaction=True)
@pytest.mark.sqlite_only
def test_an_erasure_during_a_stalled_backup_lets_saves_through_and_is_finished_by_a_chore(doctor):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite is scrubbed by a chore.")
    patient = save(doctor, Identity("zqxjw")).episode.patient
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as backup:
        backup.executescript("BEGIN; SELECT * FROM records_patient")
        erase_patient(doctor, patient)
        save(doctor)
        assert PendingScrub.objects.exists()
        assert traces()
    scrubbing.scrub()
    assert not PendingScrub.objects.exists()
    assert not traces()


@pytest.mark.django_db(transaction=True)
@pytest.mark.sqlite_only
def test_a_large_file_is_rewritten_at_the_next_start_and_only_within_its_folder(doctor, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite's file is rewritten.")
    monkeypatch.setattr(scrubbing, "AT_ONCE_BYTES", 0)
    # Without it every row leaves a stray copy, as one in some thousands does with it.
    connection.cursor().execute("PRAGMA secure_delete=OFF")
    erase_patient(doctor, save(doctor, Identity("zqxjw")).episode.patient)
    database = Path(connection.settings_dict["NAME"])
    assert Path(f"{database}-wal").stat().st_size == 0
    assert traces()

    site.prepare_database()
    assert not traces()
    assert not PendingScrub.objects.exists()
    assert connection.cursor().execute("PRAGMA temp_store_directory").fetchone() == (str(database.parent),)
    connection.cursor().execute("PRAGMA temp_store_directory=''")
    connection.close()


def postgresql_files_with_traces():
    with connection.cursor() as cursor:
        cursor.execute("CHECKPOINT")
        cursor.execute(
            "SELECT relname FROM pg_class WHERE (relnamespace = 'public'::regnamespace OR relname = 'pg_statistic')"
            " AND position('zqxjw'::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"
        )
        return {name for (name,) in cursor.fetchall()}


@pytest.mark.django_db(transaction=True)
@pytest.mark.postgresql_only
def test_postgresqls_tables_are_rewritten_at_the_first_start_at_which_nobody_can_see_the_rows(doctor):
    patient, kept = (save(doctor, Identity(name, name)).episode.patient for name in ("zqxjw", "kept"))
    connection.cursor().execute("ANALYZE records_patient")
    with closing(connection.copy()) as backup:
        backup.cursor().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        erase_patient(doctor, patient)
        scrubbing.scrub(at_start=True)
        assert PendingScrub.objects.exists()
        assert {"records_patient", "pg_statistic"} <= postgresql_files_with_traces()

    # Transactions in the server's other databases, such as those of other tests, postpone it too.
    wait_until(lambda: scrubbing.scrub(at_start=True) or not PendingScrub.objects.exists())
    assert postgresql_files_with_traces() == set()
    assert list(Patient.objects.all()) == [kept]


def test_the_upgrade_deletes_the_copy_that_an_interrupted_restore_left(tmp_path, monkeypatch):
    monkeypatch.setenv("LEXMED_HOME", str(tmp_path))
    for name in ("tmpab12/restored.sqlite3", "tmp-of-the-operator/notes", "lexmed.sqlite3-last-write"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    importlib.import_module("diagnosis.records.migrations.0007_remove_leftover_files").remove_leftovers(None, None)
    assert [path.name for path in tmp_path.iterdir()] == ["tmp-of-the-operator"]
