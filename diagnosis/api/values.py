"""JSON values as text for the value parser that every face shares."""

import re
from collections.abc import Mapping

from knowledge.clinical.catalogue import Catalogue
from knowledge.clinical.values import Reading, read_findings

Value = str | bool | int | float | None


def text_of(value: Value) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            # A JSON number has no groups of thousands, so 1.125 must not look as if it had.
            return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value))
        case _:
            return str(value)


def read(catalogue: Catalogue, findings: Mapping[str, Value]) -> dict[str, Reading]:
    return read_findings(catalogue, {name: text_of(value) for name, value in findings.items()})
