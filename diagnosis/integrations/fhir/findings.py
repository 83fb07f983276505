"""A Bundle as one patient's findings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.doubts import doubt_gaps, doubt_suspects, reasons_of
from diagnosis.integrations.fhir.entries import Contents
from diagnosis.integrations.fhir.gaps import ANYTHING, Gap
from diagnosis.integrations.fhir.history import add_history
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import BadBundle
from diagnosis.integrations.fhir.selection import Observed, Selection, select
from diagnosis.integrations.fhir.times import days_of
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from diagnosis.records.ages import completed_years, contradicts
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.incomplete_record import Doubt
from knowledge.clinical.values import InvalidFindings, Reading, read_findings

MAX_PLACES_NAMED = 10


@dataclass(frozen=True)
class Case:
    """One patient as read from a Bundle: the findings, where each came from, and what remains in doubt."""

    readings: Mapping[str, Reading]
    observed: Mapping[str, Observed]
    doubts: tuple[Doubt, ...]
    older: tuple[str, ...]
    """The findings that were left out because they are from before this illness, each with its time."""
    notes: tuple[str, ...]

    @property
    def older_text(self) -> str:
        text = _("Left out, as not of the present illness: %(findings)s.")
        return text % {"findings": ", ".join(self.older)} if self.older else ""


def read_record(catalogue: Catalogue, contents: Contents, occasion: Occasion) -> Selection:
    """Return what the resources say of the findings, and every doubt about it."""
    vocabulary = Vocabulary(catalogue)
    selection = select(vocabulary, contents, occasion)
    add_history(vocabulary, contents, occasion, selection)
    doubt_suspects(selection, occasion)
    selection.drop_doubted_denials()
    gaps = list(contents.gaps)
    if vocabulary.left_text_unread:
        gaps.append(Gap(_("it has more free text than is read"), ANYTHING))
    doubt_gaps(vocabulary, gaps, selection)
    return selection


def read_case(knowledge: Knowledge, contents: Contents, occasion: Occasion) -> Case:
    catalogue = knowledge.catalogue
    if contents.died_by(occasion.at):
        raise BadBundle(f"{contents.patient_entry.place}.deceased", _("The record says that the patient has died."))
    selection = read_record(catalogue, contents, occasion)
    observed = selection.used
    notes = []
    if harmless := reasons_of(gap for gap in contents.gaps if not gap.hides):
        notes.append(
            _("The record has a gap that hides nothing that Lexmed reads (%(reasons)s).") % {"reasons": harmless}
        )

    typed = {name: each.reading.canonical for name, each in observed.items()}
    if "temperature" in observed and (site := observed["temperature"].site) and "thermometer" in catalogue:
        typed["thermometer"] = site
        observed.pop("thermometer", None)
    if "sex" in catalogue and "sex" not in typed:
        if contents.patient.gender in ("male", "female"):
            typed["sex"] = contents.patient.gender
        else:
            notes.append(_("The Patient's gender is neither male nor female, so sex counts as not examined."))
    if "age" in catalogue and contents.patient.birthDate:
        notes += _add_age(knowledge, contents, typed, observed.get("age"), occasion)

    notes += [_unused(reason, places) for reason, places in selection.unused.items()]
    return Case(
        _read(knowledge, contents, typed, occasion),
        observed,
        tuple(selection.doubts),
        tuple(selection.older.values()),
        tuple(notes),
    )


def _add_age(
    knowledge: Knowledge,
    contents: Contents,
    typed: dict[str, str],
    stated: Observed | None,
    occasion: Occasion,
) -> list[str]:
    """Put the age from the birth date into `typed`, and return any note about it.

    A birth date without a day or month may allow two ages. The younger is used if the advice is the same for both.
    """
    place = f"{contents.patient_entry.place}.birthDate"
    earliest, latest = days_of(contents.patient.birthDate, place)
    at = occasion.at
    if earliest > timezone.localdate(at):
        raise BadBundle(place, _("The examination would be before the patient's birth."))
    if stated:
        _require_agreement(stated.reading, [(latest, at), (earliest, at)], place)
        return []
    youngest, oldest = max(completed_years(latest, at), 0), completed_years(earliest, at)
    ages = {"low": youngest, "high": oldest}
    possible = [_read(knowledge, contents, {**typed, "age": str(age)}, occasion) for age in range(youngest, oldest + 1)]
    if len(possible) == 1:
        typed["age"] = str(youngest)
        return []
    first, *others = (
        replace(advise(knowledge, readings, occasion.costs, occasion.setting), readings={}) for readings in possible
    )
    if all(other == first for other in others):
        typed["age"] = str(youngest)
        return [_("The dates leave the age open between %(low)d and %(high)d. The advice is the same for each.") % ages]
    note = _("The dates leave the age open between %(low)d and %(high)d, and it matters. It counts as not examined.")
    return [note % ages]


def _require_agreement(age: Reading, extremes: list[tuple[date, datetime]], place: str) -> None:
    if all(contradicts(age, born, moment) for born, moment in extremes):
        problem = _("The age is given as %(age)s, but the birth date makes it %(years)d. Correct one of them.")
        raise BadBundle(place, problem % {"age": age.shown, "years": completed_years(*extremes[-1])})


def _read(knowledge: Knowledge, contents: Contents, typed: Mapping[str, str], occasion: Occasion) -> dict[str, Reading]:
    try:
        return read_findings(knowledge.catalogue, typed)
    except InvalidFindings as invalid:
        if occasion.fetched:
            return invalid.readings  # The form shows the contradiction, and the physician corrects it there.
        # Each Observation was read before, so the fault lies with the Patient, or between two findings.
        raise BadBundle(contents.patient_entry.place, str(invalid)) from None


def _unused(reason: str, places: list[str]) -> str:
    named = [place.replace(".resource", "") for place in places[:MAX_PLACES_NAMED]]
    listed = ", ".join([*named, "…"] if len(places) > MAX_PLACES_NAMED else named)
    return _("Not used (%(reason)s), %(count)d in all: %(places)s") % {
        "reason": reason,
        "count": len(places),
        "places": listed,
    }
