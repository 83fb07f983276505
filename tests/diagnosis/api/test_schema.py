"""Schemathesis makes requests from the OpenAPI description and holds the answers against it."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    negative_data_rejection,
    response_schema_conformance,
    status_code_conformance,
)

from diagnosis.api import limits
from diagnosis.api.root import description
from tests.support.archive import save

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
    negative_data_rejection,
]
OPERATIONS = [(path, method) for path, methods in description()["paths"].items() for method in methods]


@pytest.fixture
def schema(transactional_db, settings, monkeypatch):
    monkeypatch.setattr(limits, "PER_MINUTE", 10**6)
    settings.ALLOWED_HOSTS = ["localhost"]
    return schemathesis.openapi.from_wsgi("/api/openapi.json", get_wsgi_application())


def test_the_description_is_valid_openapi(schema):
    schema.validate()


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_an_operation_keeps_to_its_description(schema, physician, cast, path, method):
    operation, saved, statuses = schema[path][method], save(cast.physician), set()

    def check(case):
        response = case.call(headers={"Authorization": f"Bearer {physician.secret}"})
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    @settings(max_examples=30, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]))
    def generated(case):
        check(case)

    # Chance seldom hits on a finding's name, so the documented example stands for the requests that succeed.
    details, shapes = description()["paths"][path][method], description()["components"]["schemas"]
    example = {"path_parameters": {"id": str(saved.pk)}} if "{id}" in path else {}
    for media_type, content in details.get("requestBody", {}).get("content", {}).items():
        [body] = shapes[content["schema"]["$ref"].rpartition("/")[2]]["examples"]
        example = {"body": body, "media_type": media_type, "headers": {"Idempotency-Key": "the example"}}
    check(operation.Case(**example))
    assert statuses <= {200, 201}
    generated()
