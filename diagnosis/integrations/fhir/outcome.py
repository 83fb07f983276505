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


def operation_outcome(status: int, detail: str, errors: Mapping[str, str]) -> Resource:
    issue = {"severity": "error", "code": _ISSUE_TYPES.get(status, "invalid")}
    issues = [{**issue, "diagnostics": message, "expression": [_path(place)]} for place, message in errors.items()]
    return {"resourceType": "OperationOutcome", "issue": issues or [{**issue, "diagnostics": detail}]}


def _path(place: str) -> str:
    """FHIR names a parameter of the request `http.NAME`."""
    return {"body": "Bundle", **{name: f"http.{name}" for name in ("costs", "setting", "at")}}.get(
        place
    ) or f"Bundle.{place}"
