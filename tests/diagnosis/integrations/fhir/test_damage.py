"""A good Bundle with one element replaced, which reaches deeper than requests made from the schema."""

from copy import deepcopy
from datetime import UTC, datetime
from functools import reduce
from operator import getitem

from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.findings import read_case
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Bundle, Codes, Element, Modifiable, Observation, Statement
from knowledge.errors import InputError
from tests.diagnosis.integrations.fhir.bundles import (
    NOON,
    PATIENT,
    assess,
    bundle,
    coded,
    leukocytes,
    observation,
    suppressed,
)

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


LISTS = ["link", "entry", "coding", "component", "contained", "result", "hasMember", "specimen", "identifier", "name"]
LISTS += ["issue", "note", "focus", "modifierExtension"]
HOSTS = {**GOOD, "entry": [*GOOD["entry"], {"resource": suppressed("")}, {"resource": bundle(patient=None)}]}


def node_at(node, path):
    return reduce(getitem, path, node)


@given(
    st.sampled_from([(), *(path for path in paths(HOSTS) if isinstance(node_at(HOSTS, path), dict))]),
    st.sampled_from(LISTS),
    st.sampled_from([1, None, "", [], {"code": 1, "relation": 1, "resource": 1, "reference": 1, "value": 1}]),
)
@example((), "link", 1)
@example(("entry", 1, "resource", "code"), "coding", 1)
def test_a_long_list_of_faults_gives_few_errors(shipped, path, name, item):
    sent = deepcopy(HOSTS)
    node_at(sent, path)[name] = 2000 * [item]
    errors = []
    try:
        read_case(shipped, Contents(Bundle.model_validate(sent)), Occasion(datetime(2020, 6, 14, 18, tzinfo=UTC)))
    except ValidationError as invalid:
        errors = invalid.errors()
    except Problem as problem:
        errors = problem.errors
    assert len(errors) < 10


def test_every_list_that_is_validated_has_a_limit():
    def lists_in(schema):
        return [node for path in paths(schema) if isinstance(node := node_at(schema, path), dict) and "items" in node]

    for model in (*Element.__subclasses__(), *Modifiable.__subclasses__(), Statement, Observation, Codes):
        assert all("maxItems" in each for each in lists_in(model.model_json_schema())), model


def test_entries_count_in_all_nested_bundles_and_values_before_they_are_parsed(anyone, monkeypatch):
    monkeypatch.setattr("diagnosis.integrations.fhir.unpacking.MAX_ENTRIES", 100)
    for part in ({"resourceType": "Bundle", "entry": 60 * [{}]}, leukocytes(6, component=60 * [{}])):
        assert "at most 100 resources" in str(assess(anyone, bundle(part, part), 422))
    monkeypatch.undo()
    monkeypatch.setattr("diagnosis.integrations.fhir.entries.MAX_MEMBERS", 100)
    assert "at most 100 results" in str(assess(anyone, bundle(leukocytes(6, hasMember=101 * [{}])), 422))
    assert "the same time" in str(assess(anyone, bundle(*101 * [leukocytes(6)]), 422))
    assert "at most 200 elements" in str(assess(anyone, bundle(leukocytes(6, **{f"a{n}": 1 for n in range(200)})), 422))
    monkeypatch.setattr("diagnosis.integrations.fhir.entries.MAX_STATEMENTS", 2)
    assert "at most 2 Conditions" in str(assess(anyone, bundle(*3 * [{"resourceType": "Procedure"}]), 422))
    monkeypatch.setattr("diagnosis.integrations.fhir.selection.MAX_PRESENT", 10)
    assert "at most 10 results" in str(assess(anyone, bundle(*12 * [leukocytes(6)]), 422))
    sent = b'{"resourceType":"Bundle","unread":[' + b"{}," * 1_000_000 + b"{}]}"
    assert anyone.client.post("/api/v1/fhir/risk-assessment", sent, "application/fhir+json").status_code == 413
