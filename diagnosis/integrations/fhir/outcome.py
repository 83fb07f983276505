"""A refusal in FHIR's own shape, the OperationOutcome."""

from collections.abc import Mapping

from diagnosis.integrations.fhir.resources import Resource

_ISSUE_TYPES = {
    400: "structure",
    401: "login",
    403: "forbidden",
    405: "not-supported",
    413: "too-long",
    429: "throttled",
    503: "transient",
}
_PARAMETERS = ("costs", "setting", "at")


def operation_outcome(status: int, detail: str, errors: Mapping[str, str]) -> Resource:
    """Return an OperationOutcome with an issue for each place in `errors`, or with `detail` if there is none."""
    issue = {"severity": "error", "code": _ISSUE_TYPES.get(status, "invalid")}
    issues = [{**issue, "diagnostics": message, "expression": [_path(place)]} for place, message in errors.items()]
    return {"resourceType": "OperationOutcome", "issue": issues or [{**issue, "diagnostics": detail}]}


def _path(place: str) -> str:
    """Return a place in the request as FHIR writes it, which for a parameter is `http.NAME`."""
    if place in _PARAMETERS:
        return f"http.{place}"
    return "Bundle" if place == "body" else f"Bundle.{place}"
