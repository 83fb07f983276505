"""The launch's searches, answered by a FHIR server that others wrote."""

import os
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import requests
from django.utils import timezone

from diagnosis.integrations.smart.authorization import Grant
from diagnosis.integrations.smart.prefill import prefill
from diagnosis.integrations.systems import RecordSystem
from tests.conftest import OUTSIDE_DATA
from tests.diagnosis.integrations.fhir.bundles import CRP, PATIENT, coded, leukocytes, measured, observation

MODULES = os.environ.get("LEXMED_NODE_MODULES", "")
pytestmark = [
    pytest.mark.server,
    pytest.mark.skipif(not MODULES, reason=f"{OUTSIDE_DATA}: set LEXMED_NODE_MODULES, as docs/development.md says"),
]


@pytest.fixture
def medplum():
    command = ["node", Path(__file__).with_name("medplum_server.cjs")]
    with subprocess.Popen(command, env={**os.environ, "NODE_PATH": MODULES}, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def test_a_launch_finds_results_by_code_by_category_and_by_date(medplum, shipped):
    def ago(hours):
        return (timezone.now() - timedelta(hours=hours)).isoformat(timespec="seconds")

    def uncoded(text, hours, category, **value):
        categories = category and [coded("http://terminology.hl7.org/CodeSystem/observation-category", category)]
        return {**observation(CRP, ago(hours), category=categories, **value), "code": {"text": text}}

    operation = {"resourceType": "Procedure", "status": "completed", "subject": {"reference": "Patient/p"}}
    record = [
        {**PATIENT, "gender": "female"},
        leukocytes(14, ago(2)),
        leukocytes(3, ago(1), subject={"reference": "Patient/other"}),
        measured(CRP, 3, "mg/L", ago(9)),
        measured("8867-4", 88, "/min", ago(1)),
        measured("8480-6", 120, "mm[Hg]", ago(24 * 30)),
        uncoded("CRP, bedside", 1, "laboratory", valueString="120 mg/L"),
        uncoded("Temp", 1, None, valueString="39 C"),
        uncoded("hCG", 24 * 30, "laboratory", valueString="positive"),
        uncoded("Neutrophils", 24 * 30, "laboratory", valueString="80 %"),
        {**operation, "code": coded("http://www.ama-assn.org/go/cpt", "44970")},
    ]
    for resource in record:
        address = f"{medplum}/{resource['resourceType']}"
        stored = (
            requests.put(f"{address}/p", json=resource) if "id" in resource else requests.post(address, json=resource)
        )
        stored.raise_for_status()

    system = RecordSystem(name="Medplum", fhir_url=medplum, client_id="lexmed")
    found = prefill(shipped, system, Grant(medplum, "token", "p", None))
    values = {each.reading.finding.name: each.reading.value for each in found.filled if each.origin != "Birth date"}
    assert values == {"sex": "female", "appendectomy": "yes", "leukocytes": 14, "pulse": 88}
    assert not found.older
    assert sorted(warning.split(" (")[0] for warning in found.warnings) == ["CRP", "Pregnant", "Temperature"]
    assert found.origin.grave
