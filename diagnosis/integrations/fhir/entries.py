"""A Bundle's resources, and the references between them. A reference is resolved within the Bundle or not at all."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.gaps import ANYTHING, Gap
from diagnosis.integrations.fhir.resources import (
    MAX_ENTRIES,
    BadBundle,
    Bundle,
    Coded,
    Concept,
    Container,
    Event,
    Observation,
    Patient,
    Reference,
    Resource,
    Specimen,
    Typed,
    parse,
    refuse_modifiers,
)
from diagnosis.integrations.fhir.times import Span, span_of
from diagnosis.integrations.fhir.unpacking import unpack

KINDS = ("Patient", "Observation", "DiagnosticReport", "Specimen", "Condition", "Procedure", "Encounter", "Flag")
_RESTFUL = re.compile(r"(?P<base>https?://.+/)?(?P<local>[A-Z][A-Za-z]+/[^/]+)")
MAX_NESTING = 10
MAX_MEMBERS = 2 * MAX_ENTRIES
"""The most references in all panels and reports together. A result may be listed by both a panel and a report."""
MAX_STATEMENTS = 10_000
"""The most Conditions and Procedures. They have a limit of their own, since even old ones are read in full."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One resource of the Bundle. Its parts are validated when they are first needed."""

    kind: str
    place: str
    resource: Resource
    id: str
    full_url: str
    container: "Entry | None" = None

    @property
    def address(self) -> str:
        """The reference by which the RiskAssessment can point to it. Empty for a contained resource or one without an
        id.
        """
        if self.container:
            return ""
        return self.full_url or (self.id and f"{self.kind}/{self.id}")

    @cached_property
    def event(self) -> Event:
        return parse(Event, self.resource, self.place)

    @cached_property
    def code(self) -> Concept:
        return parse(Coded, self.resource, self.place).code

    @cached_property
    def observation(self) -> Observation:
        return parse(Observation, self.resource, self.place)

    @cached_property
    def specimen(self) -> Specimen:
        return parse(Specimen, self.resource, self.place)

    def is_meant_by(self, reference: str, source: "Entry") -> bool:
        """Return whether a reference in `source` points to this entry.

        Two servers may use one id for different people, so their base URLs must agree where both are known.
        """
        outer = source.container or source
        if reference.startswith("#"):
            return self.container is outer and reference == f"#{self.id}"
        reference = _unversioned(reference)
        if self.container or not reference:
            return False
        if reference == self.full_url:
            return True
        meant, own = _RESTFUL.fullmatch(reference), _RESTFUL.fullmatch(self.full_url)
        if not meant or meant["local"] not in (f"{self.kind}/{self.id}", own and own["local"]):
            return False
        bases = (meant["base"] or _base(outer.full_url), _base(self.full_url))
        return not all(bases) or bases[0] == bases[1]


class Contents:
    """The one Patient of a Bundle, and what is said about them."""

    def __init__(self, bundle: Bundle) -> None:
        unpacked = unpack(bundle)
        self.entries = [entry for each in unpacked.resources for entry in _entries(*each)]
        for entry in self.entries:
            unpacked.count(entry.resource.get("component"))
        _refuse_too_many(self.entries)
        self.patient_entry = _only_patient(
            [entry for entry in self.entries if entry.kind == "Patient" and not entry.container]
        )
        self.patient = parse(Patient, self.patient_entry.resource, self.patient_entry.place)
        refuse_modifiers(self.patient, self.patient_entry.place)
        self.gaps = unpacked.gaps
        """Why the Bundle is known to be only a part of the record."""
        if any(link.type == "replaced-by" for link in self.patient.link):
            self.gaps.append(Gap(_("another Patient has replaced this one"), ANYTHING))
        self.times: dict[Entry, tuple[Span | None, Span | None]] = {}
        """The effective time and the sample's, as far as worked out. Each result of a report asks for the report's."""
        self._identifiers = {identifier for identifier in self.patient.identifier if identifier.value}

    def lineage(self, entry: Entry) -> list[Entry]:
        """Return the entry, then the panel and the report that list it. A time is often only on the report."""
        chain = [entry]
        while len(chain) < MAX_NESTING and (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain

    def require_same_patient(self, entry: Entry) -> None:
        subject = entry.event.subject
        if subject and not self._is_patient(subject, entry):
            problem = _("This is not about the Bundle's Patient. Send one patient at a time.")
            raise BadBundle(f"{entry.place}.subject", problem)

    def _is_patient(self, subject: Reference, source: Entry) -> bool:
        if subject.reference:
            return self.patient_entry.is_meant_by(subject.reference, source)
        return subject.identifier in self._identifiers

    def resolve(self, reference: Reference, source: Entry) -> Entry | None:
        outer, name = source.container or source, _unversioned(reference.reference)
        keys = ((outer, name), (None, f"{_base(outer.full_url) or ''}{name}"), (None, name))
        found = next((self._named[key] for key in keys if key in self._named), None)
        return found if found and found.is_meant_by(name, source) else None

    def died_by(self, moment: datetime) -> bool:
        time, place = self.patient.deceasedDateTime, f"{self.patient_entry.place}.deceasedDateTime"
        return self.patient.deceasedBoolean or bool(time and span_of(time, place).first <= moment)

    @cached_property
    def _named(self) -> dict[tuple[Entry | None, str], Entry]:
        """The entries by container and name. Trying every reference on every entry would be too slow."""
        return {
            (entry.container, name): entry
            for entry in self.entries
            for name in (entry.full_url, f"#{entry.id}" if entry.container else f"{entry.kind}/{entry.id}")
        }

    @cached_property
    def _parents(self) -> dict[Entry, Entry]:
        """For each result, the panel or report that lists it."""
        parents = {}
        for parent in self.entries:
            if "result" in parent.resource or "hasMember" in parent.resource:
                for reference in (*parent.event.result, *parent.event.hasMember):
                    if member := self.resolve(reference, parent):
                        parents[member] = parent
        return parents


def _refuse_too_many(entries: list[Entry]) -> None:
    lists = (entry.resource.get(name) for entry in entries for name in ("result", "hasMember", "specimen"))
    if sum(len(each) for each in lists if isinstance(each, list)) > MAX_MEMBERS:
        problem = _("A Bundle's reports can list at most %(limit)d results.") % {"limit": MAX_MEMBERS}
        raise BadBundle("entry", problem)
    if sum(entry.kind in ("Condition", "Procedure") for entry in entries) > MAX_STATEMENTS:
        problem = _("A Bundle can hold at most %(limit)d Conditions and Procedures.") % {"limit": MAX_STATEMENTS}
        raise BadBundle("entry", problem)


def _entries(resource: Resource, place: str, full_url: str, container: Entry | None = None) -> list[Entry]:
    kind = parse(Typed, resource, place).resourceType
    if kind not in KINDS:
        return [Entry(kind, place, {}, "", "", container)]
    parts = parse(Container, resource, place)
    entry = Entry(kind, place, resource, parts.id, _unversioned(full_url), container)
    # FHIR allows one level of containment.
    contained = [] if container else parts.contained
    entries = [entry]
    for number, inner in enumerate(contained):
        entries += _entries(inner, f"{place}.contained[{number}]", "", entry)
    return entries


def _only_patient(patients: list[Entry]) -> Entry:
    if not patients:
        raise BadBundle("entry", _("The Bundle has no Patient."))
    first = next((patient for patient in patients if patient.full_url), patients[0])
    for other in patients:
        if other.resource != first.resource or other.full_url not in ("", first.full_url):
            raise BadBundle(other.place, _("The Bundle has more than one Patient. Send one patient at a time."))
    return first


def _unversioned(address: str) -> str:
    return address.partition("/_history/")[0]


def _base(address: str) -> str | None:
    return match["base"] if (match := _RESTFUL.fullmatch(address)) else None
