"""The data for the API's reference page. They come from the OpenAPI description, so the two cannot disagree."""

import json
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

Schema = dict[str, Any]


@dataclass(frozen=True)
class Row:
    name: str
    kind: SafeString
    required: bool
    description: str


@dataclass(frozen=True)
class Shape:
    name: str
    description: str
    rows: list[Row]


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    summary: str
    description: str
    needs_token: bool
    parameters: list[Row]
    body: SafeString | None
    example: str
    responses: list[tuple[str, SafeString]]
    """The statuses that share a shape, and that shape."""


def operations_of(openapi: Schema) -> list[Operation]:
    return [
        _operation(openapi, method.upper(), path, details)
        for path, methods in openapi["paths"].items()
        for method, details in methods.items()
    ]


def shapes_of(openapi: Schema) -> list[Shape]:
    shapes = []
    for name, schema in sorted(openapi["components"]["schemas"].items()):
        required = schema.get("required", ())
        rows = [
            Row(field, _kind(part), field in required, part.get("description", ""))
            for field, part in schema["properties"].items()
        ]
        shapes.append(Shape(name, schema.get("description", ""), rows))
    return shapes


def _operation(openapi: Schema, method: str, path: str, details: Schema) -> Operation:
    body = _content(details["requestBody"]) if "requestBody" in details else None
    examples = openapi["components"]["schemas"][_name(body)].get("examples") if body else None
    statuses: dict[SafeString, list[str]] = {}
    for status, response in details["responses"].items():
        statuses.setdefault(_kind(_content(response)), []).append(str(status))
    parameters = [
        Row(f"{each['name']} ({each['in']})", _kind(each["schema"]), each["required"], each.get("description", ""))
        for each in details["parameters"]
    ]
    return Operation(
        name=details["operationId"],
        method=method,
        path=path,
        summary=details["summary"],
        description=details["description"],
        # In OpenAPI an empty requirement means that the operation can be called without credentials.
        needs_token={} not in details["security"],
        parameters=parameters,
        body=_kind(body) if body else None,
        example=json.dumps(examples[0], indent=2, ensure_ascii=False) if examples else "",
        responses=[(", ".join(listed), kind) for kind, listed in statuses.items()],
    )


def _content(part: Schema) -> Schema:
    [content] = part["content"].values()
    return content["schema"]


def _name(reference: Schema) -> str:
    return reference["$ref"].rpartition("/")[2]


def _kind(schema: Schema) -> SafeString:
    """Return a schema's type in brief, with links to the named shapes."""
    if "$ref" in schema:
        return format_html('<a href="#shape-{0}">{0}</a>', _name(schema))
    if alternatives := schema.get("anyOf") or schema.get("allOf"):
        return format_html_join(" | ", "{}", ([_kind(each)] for each in alternatives))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return format_html_join(" | ", "{}", ([json.dumps(value)] for value in values))
    if "items" in schema:
        return format_html("[{}]", _kind(schema["items"]))
    if isinstance(members := schema.get("additionalProperties"), dict):
        return format_html("{{name: {}}}", _kind(members))
    return format_html("{}", schema.get("format") or schema.get("type", "any"))
