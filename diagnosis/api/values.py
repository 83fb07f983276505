"""JSON values as text for the value parser that the form and the command use too."""

import math
import re
from collections.abc import Mapping

from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue, UnknownFinding
from knowledge.clinical.values import InvalidFindings, Reading, read_findings

Value = str | bool | int | float | None

MAX_SUGGESTIONS = 20


def wrong_kind(value: object) -> str:
    """Return the message for an array, an object or an infinite number, and nothing for any other value."""
    if isinstance(value, list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        return _("Give a text, a finite number, true, false or null.")
    return ""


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


class Reader:
    """Reads the patients of one request. Suggesting a name is slow, and a batch repeats its mistakes in every row."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._suggestions: dict[str, str] = {}

    def read(self, findings: Mapping[str, Value]) -> dict[str, Reading]:
        unknown = {name: self._complaint(name) for name in findings if name.strip().lower() not in self._catalogue}
        unknown |= {name: fault for name, value in findings.items() if (fault := wrong_kind(value))}
        known = {name: text_of(value) for name, value in findings.items() if name not in unknown}
        try:
            readings = read_findings(self._catalogue, known)
        except InvalidFindings as invalid:
            raise InvalidFindings(unknown | invalid.errors, invalid.readings) from None
        if unknown:
            raise InvalidFindings(unknown, readings)
        return readings

    def texts(self, findings: Mapping[str, Value]) -> dict[str, str]:
        """Return the values as texts, which the archive reads together with the episode's. A null becomes empty."""
        names = [name.strip().lower() for name in findings]
        if len(set(names)) < len(names) or not all(name in self._catalogue for name in names):
            self.read(findings)  # This raises, with a message for every fault.
        return dict(zip(names, map(text_of, findings.values()), strict=True))

    def _complaint(self, name: str) -> str:
        if name not in self._suggestions and len(self._suggestions) < MAX_SUGGESTIONS:
            try:
                self._catalogue.finding(name)
            except UnknownFinding as error:
                self._suggestions[name] = str(error)
        return self._suggestions.get(name) or _("There is no finding called “%(name)s”.") % {"name": name[:60]}
