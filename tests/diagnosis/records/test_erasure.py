import re
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from diagnosis.records import handover
from diagnosis.records.course import record_action
from diagnosis.records.examinations import Correction, withdraw_examination
from diagnosis.records.models import Patient
from diagnosis.records.patients import Identity, change_identity
from tests.support.archive import CLASSIC, Form, confirm, save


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
        database = Path(connection.settings_dict["NAME"])
        content = b"".join(file.read_bytes() for file in database.parent.glob(f"{database.name}*"))
        assert re.findall(rb"(?s)(?:zqx|123\.4567).{0,30}", content) == []
        connection.close()
