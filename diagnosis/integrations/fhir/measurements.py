"""What an Observation's code and value say, in the catalogue's terms."""

import re

from django.utils.translation import gettext as _

from diagnosis.api.values import text_of
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.resources import BadBundle, Concept, Measurement, Observation, Quantity
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.base.catalogue import Catalogue, Finding, UnknownFinding, fold
from knowledge.base.record_terms import Threshold
from knowledge.base.scale import Scale
from knowledge.clinical.values import Reading, UnreadableValue, find_unit, read_value

_ANNOTATION = re.compile(r"\{[^{}]*\}")
_WRITTEN = re.compile(r"\s*[<>≤≥]?=?\s*[\d.,]+\s*(?P<unit>.*)", re.DOTALL)
_CONCENTRATION = re.compile(r"\s*(?P<relation>[<>]=?)?\s*(?P<number>\d{1,9}(?:[.,]\d\d?)?)\s*(?P<unit>[^\d.,].*)")
_DEGREES = re.compile(r"^\[?(?:deg(?:rees?)?|grad|o)[ ._]*([cf])(?:elsius|ahrenheit)?\]?$", re.IGNORECASE)
_AXILLARY = re.compile(r"\b(axill|armpit|achsel)", re.IGNORECASE)


def names_a_finding(vocabulary: Vocabulary, code: Concept) -> bool:
    return any(c.system == codes.FINDING for c in code.coding) or bool(vocabulary.stated_by(code))


def finding_of(vocabulary: Vocabulary, code: Concept, place: str) -> Finding | None:
    catalogue = vocabulary.catalogue
    names = {finding.name for finding in vocabulary.stated_by(code)}
    try:
        names |= {catalogue.finding(c.code).name for c in code.coding if c.system == codes.FINDING}
    except UnknownFinding as error:
        raise BadBundle(f"{place}.code", str(error)) from None
    if len(names) > 1:
        problem = _("The codes name different findings: %(names)s.") % {"names": ", ".join(sorted(names))}
        raise BadBundle(f"{place}.code", problem)
    return catalogue.finding(names.pop()) if names else None


def thermometer_site(
    catalogue: Catalogue, measurement: Measurement, observation: Observation, place: str
) -> str | None:
    """Return where the temperature was taken, if the Observation says.

    An axillary reading is lower than the others, so that site is taken from any text too.
    """
    options = catalogue.finding("thermometer").options if "thermometer" in catalogue else ()
    sites = {option.name for option in options if measurement.code.codes_in(codes.LOINC).intersection(option.loinc)}
    for concept in filter(None, (measurement.code, observation.bodySite, observation.method)):
        words = " ".join([concept.text, *(coding.display for coding in concept.coding)])
        if _AXILLARY.search(words) or concept.pairs & codes.AXILLA:
            sites.add("axillary")
    if len(sites) > 1:
        raise BadBundle(place, _("The temperature names more than one thermometer site."))
    return sites.pop() if sites else None


def has_value(finding: Finding, measurement: Measurement) -> bool:
    """Return whether there is a result at all. Laboratories put “clotted” or “to follow” in place of a number."""
    quantity, concept, text = measurement.valueQuantity, measurement.valueCodeableConcept, measurement.valueString
    if concept and concept.pairs & codes.UNKNOWN:
        return False
    if finding.scale and not quantity and (concept or (text is not None and not re.search(r"\d", text))):
        return False
    return bool(measurement.value_names) and not (quantity and quantity.value is None)


def reading_of(finding: Finding, measurement: Measurement, place: str, whole: Finding | None = None) -> Reading | None:
    """Return the value as a reading of the finding, or raise BadBundle.

    An absolute count is read on the scale of `whole`, as neutrophils are on that of the leukocytes.
    """
    name, *others = measurement.value_names
    named, finding = finding.name, whole or finding
    try:
        if others:
            raise UnreadableValue(_("An Observation can have only one value."))
        if finding.scale and measurement.valueString is not None:
            return _written(finding, finding.scale, measurement.valueString)
        if finding.scale:
            return _measured(finding, finding.scale, measurement.valueQuantity)
        if finding.record.threshold and not measurement.code.codes_in(codes.FINDING):
            return read_value(finding, _test_result(finding, finding.record.threshold, measurement))
        return read_value(finding, _option(finding, measurement))
    except UnreadableValue as error:
        raise BadBundle(f"{place}.{name[:60]}", f"{named}: {error}") from None


def _written(finding: Finding, scale: Scale, text: str) -> Reading | None:
    """Read a measurement that is given as a text, such as “<5 mg/L”."""
    match = _WRITTEN.fullmatch(text[:200])
    if not (match and match["unit"]):
        raise UnreadableValue(_("Give a valueQuantity with its unit."))
    number, unit = text[: match.start("unit")], find_unit(scale, _spelling(match["unit"]))
    return read_value(finding, f"{number} {unit.name}")


def _measured(finding: Finding, scale: Scale, quantity: Quantity | None) -> Reading | None:
    if quantity is None:
        raise UnreadableValue(_("Give a valueQuantity with its unit."))
    code = _spelling(quantity.code) if quantity.system in ("", codes.UCUM) else ""
    shown = _spelling(quantity.unit or quantity.code)
    if not (code or shown):
        # The form may guess a unit, because a person sees its guess. Here nobody would.
        raise UnreadableValue(_("The unit is missing. Give its UCUM code."))
    unit = find_unit(scale, code or shown)
    try:
        labelled = find_unit(scale, shown or code)
    except UnreadableValue:
        # Beside a code, this text is only for people, and may be worded in any way.
        labelled = unit
    if labelled != unit:
        problem = _("The unit's code “%(code)s” contradicts its text “%(text)s”.")
        raise UnreadableValue(problem % {"code": quantity.code[:60], "text": quantity.unit[:60]})
    return read_value(finding, f"{quantity.comparator or ''}{text_of(quantity.value)} {unit.name}")


def _spelling(unit: str) -> str:
    """Return the unit as the value parser spells it. UCUM's annotations, as in {cells}/uL, carry no meaning."""
    bare = _ANNOTATION.sub("", unit[:100]).strip()
    bare = "Cel" if bare.lower() == "cel" else _DEGREES.sub(r"°\1", bare)
    if bare.startswith("1/"):
        bare = bare.removeprefix("1")
    with_capital_litre = re.sub(r"l$", "L", bare)
    return codes.UCUM_SPELLINGS.get(with_capital_litre) or codes.UCUM_SPELLINGS.get(bare, bare)


def _test_result(finding: Finding, threshold: Threshold, measurement: Measurement) -> str:
    """Return yes or no for a pregnancy test or status. For one such as “equivocal”, return nothing."""
    concept, text = measurement.valueCodeableConcept, (measurement.valueString or "")[:200]
    if quantity := measurement.valueQuantity:
        return _against(threshold, quantity)
    if written := _CONCENTRATION.fullmatch(text):
        number = float(written["number"].replace(",", "."))
        stated = {"value": number, "comparator": written["relation"], "unit": written["unit"]}
        return _against(threshold, Quantity.model_validate(stated))
    if measurement.valueBoolean is not None:
        return "yes" if measurement.valueBoolean else "no"
    meanings = codes.ANSWERS | codes.PREGNANCY_ANSWERS | {(codes.OPTION, name): name for name in finding.states}
    answers = {meanings.get(pair) for pair in concept.pairs} if concept else set()
    # A bare 0 or 1 may be a concentration.
    words = [fold(each[:200]) for each in (concept.texts if concept else [text]) if not re.search(r"\d", each)]
    answers |= {finding.vocabulary.get(word) or codes.PREGNANCY_WORDS.get(word) for word in words}
    known = [answer for answer in answers if answer]
    return known[0] if len(known) == 1 else ""


def _against(threshold: Threshold, quantity: Quantity) -> str:
    """Return yes or no for a concentration, or nothing if it lies between the limits or has another unit."""
    unit = fold(re.sub(r"[\[\]]", "", (quantity.code or quantity.unit)[:100]))
    if quantity.value is None or quantity.value < 0 or unit not in map(fold, threshold.units):
        return ""
    relation = quantity.comparator or ""
    if quantity.value >= threshold.yes_from and not relation.startswith("<"):
        return "yes"
    below = quantity.value < threshold.no_below or (relation == "<" and quantity.value == threshold.no_below)
    return "no" if below and not relation.startswith(">") else ""


def _option(finding: Finding, measurement: Measurement) -> str:
    if concept := measurement.valueCodeableConcept:
        meanings = codes.ANSWERS | (codes.PREGNANCY_ANSWERS if finding.name == "pregnant" else {})
        answers = {code if system == codes.OPTION else meanings.get((system, code)) for system, code in concept.pairs}
        if len(known := [answer for answer in answers if answer]) == 1:
            return known[0]
        if concept.text and not concept.coding:
            return concept.text
    elif measurement.valueBoolean is not None:
        return text_of(measurement.valueBoolean)
    elif measurement.valueString is not None:
        return measurement.valueString
    problem = _("Give a valueBoolean, or a valueCodeableConcept with one code of %(system)s.")
    raise UnreadableValue(problem % {"system": codes.OPTION})
