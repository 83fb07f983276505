"""What a launch fetches from the record."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from diagnosis.api.problems import Problem
from diagnosis.integrations.client import DistinctEntries, FhirServer, unreadable
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.gaps import HIDDEN_IN, NOTHING, Gap, Hidden
from diagnosis.integrations.fhir.illness import EPISODE, lasts
from diagnosis.integrations.fhir.resources import Bundle, Resource, parse
from diagnosis.integrations.fhir.selection import PREGNANCY
from diagnosis.integrations.fhir.unpacking import unpack
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.base.catalogue import SAMPLE, Catalogue


@dataclass(frozen=True)
class Search:
    kind: str
    parameters: dict[str, str]
    hides: Hidden
    """What is missed if it fails."""
    for_unknown_codes: bool = False
    """Whether it looks for results without a listed code. If it fails, those with one are still complete."""


def searches_for(catalogue: Catalogue, patient: Resource, now: datetime) -> list[Search]:
    """Return the searches, the most important first, since they share one allowance of time."""

    def since(age: timedelta, hides: Hidden, **parameters: str) -> Search:
        # The server may take a date to be in another time zone.
        day = (now - age - timedelta(days=1)).date()
        return Search(
            "Observation", {**parameters, "date": f"ge{day}"}, hides, for_unknown_codes="code" not in parameters
        )

    vocabulary = Vocabulary(catalogue)
    of_any_date: list[str] = []
    vital_signs: list[str] = []
    for finding in vocabulary.findings:
        if lasts(finding) or finding.holds == SAMPLE:
            of_any_date += vocabulary.loinc_of(finding)
        else:
            vital_signs += vocabulary.loinc_of(finding)

    results = HIDDEN_IN["Observation"]
    # Without their system, codes are found however the server spells it. Without a date, so are undated results.
    searches = [
        Search("Condition", {}, HIDDEN_IN["Condition"]),
        Search("Procedure", {}, HIDDEN_IN["Procedure"]),
        Search("Observation", {"code": ",".join(of_any_date)}, results),
        # One earlier stay on a monitor leaves more vital signs than a launch has time to fetch.
        since(EPISODE, results, code=",".join(vital_signs)),
        *(since(EPISODE, results, category=category) for category in ("laboratory", "vital-signs")),
    ]
    searches = [search for search in searches if search.parameters.get("code") != ""]
    if patient.get("gender") != "male":
        searches += [since(PREGNANCY, Hidden.STATES, category=each) for each in ("social-history", "laboratory")]
    # The last two may fail without a doubt, or many sites would have one for every patient. The first finds results
    # without a category, and many servers refuse such a search. The second needs a scope that a site may not grant.
    visits = Search("Encounter", {"date": f"ge{(now - PREGNANCY).date()}"}, NOTHING)
    return [*searches, since(EPISODE, NOTHING), visits]


def fetch_record(server: FhirServer, catalogue: Catalogue, patient_id: str, now: datetime) -> Contents:
    """Return the Patient and what all searches found, each resource once. A search that fails leaves a gap."""
    patient = server.read(f"Patient/{patient_id}")
    if patient.get("id") != patient_id:
        raise unreadable()
    entries = DistinctEntries()
    entries.add({"fullUrl": f"{server.base}/Patient/{patient_id}", "resource": patient})
    gaps = []
    for search in searches_for(catalogue, patient, now):
        try:
            answer = server.search(search.kind, patient=patient_id, **search.parameters)
            found = unpack(parse(Bundle, answer, search.kind), search.hides)
        except Problem as problem:
            missed = [Gap(str(problem).rstrip("."), search.hides)]
        else:
            missed = found.gaps
            for resource, _place, url in found.resources:
                entries.add({"fullUrl": url, "resource": resource})
        for gap in missed:
            cuts_short = gap.cuts_short and not search.for_unknown_codes
            gaps.append(replace(gap, reason=f"{search.kind}: {gap.reason}", cuts_short=cuts_short))
    contents = Contents(parse(Bundle, {"resourceType": "Bundle", "entry": entries.listed}, "Bundle"))
    contents.gaps += gaps
    return contents
