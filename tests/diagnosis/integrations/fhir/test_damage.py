"""A good Bundle with one element replaced, which reaches deeper than requests made from the schema."""

from copy import deepcopy
from datetime import UTC, datetime

from pydantic import ValidationError

from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import read_case
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Bundle
from knowledge.errors import InputError
from tests.diagnosis.integrations.fhir.bundles import NOON, PATIENT, bundle, coded, leukocytes, observation

GOOD = bundle(
    {"fullUrl": "https://a.example/Observation/w", "resource": leukocytes(13, None, id="w", issued=NOON)},
    observation("guarding", valueCodeableConcept=coded("urn:lexmed:option", "local"), component=[leukocytes(13)]),
    {
        "resourceType": "DiagnosticReport",
        "status": "final",
        "effectivePeriod": {"start": NOON},
        "result": [{"reference": "Observation/w"}],
        "contained": [observation("rebound", valueBoolean=True, id="r")],
    },
    patient={**PATIENT, "identifier": [{"value": "4711"}]},
)
DAMAGE = [
    None,
    True,
    -1,
    1e308,
    10**400,
    "",
    "#",
    "\ud800\x00",
    "0000",
    "1800",
    "9999-12-31T23:59:59-14:00",
    [],
    [{}],
    {},
]


def paths(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*path, key)
        yield from paths(child, (*path, key))


def test_a_damaged_bundle_is_read_or_refused_but_never_crashes(shipped):
    counts = []
    for *steps, last in paths(GOOD):
        for damage in DAMAGE:
            node = sent = deepcopy(GOOD)
            for step in steps:
                node = node[step]
            node[last] = damage
            try:
                case = read_case(
                    shipped, Contents(Bundle.model_validate(sent)), Occasion(datetime(2020, 6, 14, 18, tzinfo=UTC))
                )
            except (InputError, ValidationError):
                continue
            counts.append(case.readings["leukocytes"].value if "leukocytes" in case.readings else None)
    assert set(counts) == {13}
