"""Which findings a resource may be about, when none of its codes states one.

Each function returns its `Mention`s by the name of the finding. A mention never fills in a value: it raises a doubt.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from diagnosis.api.problems import Problem
from diagnosis.api.values import text_of
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.phrases import MAX_TEXT, MAX_TEXTS, Phrases, words_of
from diagnosis.integrations.fhir.resources import Concept, Element, Few, Many, Quantity, Reference, parse
from diagnosis.integrations.fhir.vocabulary import Mention, Vocabulary

_TAG = re.compile(r"<[^<>]*>")
_LABORATORY_ORDER = Phrases("*test", "test*", "screen*", "assay", "*hCG*", "*gonadotrop*", "UPT", "gravindex")


class _Note(Element):
    text: str = ""


class _Narrative(Element):
    div: str = ""


class _Diagnosis(Element):
    condition: Reference = Reference()


class _Remarks(Element):
    """The elements in which a Condition, Procedure, Encounter or DiagnosticReport says more than its code does."""

    note: Many[_Note] = Field(default_factory=list)
    text: _Narrative | None = None
    type: Few[Concept] = Field(default_factory=list)
    reasonCode: Few[Concept] = Field(default_factory=list)
    reasonReference: Few[Reference] = Field(default_factory=list)
    diagnosis: Few[_Diagnosis] = Field(default_factory=list)
    conclusion: str = ""
    conclusionCode: Few[Concept] = Field(default_factory=list)


class _Result(Element):
    """The elements besides its code that tell what an Observation is about."""

    valueQuantity: Quantity | None = None
    valueCodeableConcept: Concept = Field(default_factory=Concept)
    valueString: str = ""
    valueBoolean: bool | None = None
    specimen: Reference | None = None


def suggested_by_result(
    vocabulary: Vocabulary, contents: Contents, entry: Entry, code: Concept, component: int | None
) -> dict[str, Mention]:
    """Return the findings that an Observation, or one of its components, suggests by its name or in its value."""
    element = entry.resource if component is None else entry.resource["component"][component]
    name_words = words_of(code.texts)
    by_name = {finding.name: Mention(finding) for finding in vocabulary.suggested_by(code, name_words)}
    if not (by_name or _may_mention_a_finding(element)):
        return {}
    try:
        given = {name: element[name] for name in _Result.model_fields if element.get(name) is not None}
        result = parse(_Result, given, entry.place)
        specimen = words_of(_specimen_texts(contents, entry, result))
    except Problem:
        return by_name
    answer = result.valueString or result.valueCodeableConcept.shown or text_of(result.valueBoolean)
    if by_name and (specimen or answer):
        # Only a test strip gives “Leukocytes: negative”, so the name is read together with the start of the answer.
        # The rest of the answer may name another specimen without being about one.
        start = " ".join(answer[:MAX_TEXT].split()[:2])
        with_answer = words_of(f"{text[:MAX_TEXT]} {start}" for text in code.texts[:MAX_TEXTS])
        still_suggested = vocabulary.suggested_by(code, with_answer, specimen)
        by_name = {
            name: mention
            for name, mention in by_name.items()
            if not mention.finding.scale or mention.finding in still_suggested
        }
    return _mentioned_in_value(vocabulary, result, f"{name_words} | {specimen}") | by_name


def _may_mention_a_finding(element: dict[str, object]) -> bool:
    """Return whether the value is in words or in degrees. Most are neither, and validating them all is slow."""
    quantity = element.get("valueQuantity")
    unit = str(quantity.get("unit") or quantity.get("code")) if isinstance(quantity, dict) else ""
    in_degrees = unit.startswith(("°", "º", "℃", "℉", "Cel", "deg", "[deg"))
    return in_degrees or "valueString" in element or "valueCodeableConcept" in element


def _mentioned_in_value(vocabulary: Vocabulary, result: _Result, specimen: str) -> dict[str, Mention]:
    """“Past surgery” has a finding for its value, and “Blood count” may have “WBC 19.2, Hb 13”."""
    text = result.valueString
    if (quantity := result.valueQuantity) and quantity.value is not None:
        text = f"{quantity.value:g} {quantity.unit or quantity.code}"
    return _mentioned_by(vocabulary, result.valueCodeableConcept, specimen) | vocabulary.mentioned_in(text, specimen)


def _specimen_texts(contents: Contents, entry: Entry, result: _Result) -> Iterator[str]:
    """Laboratories call the leukocytes of the urine “WBC” too. Their unit or their specimen tells them apart."""
    if result.valueQuantity:
        yield from (result.valueQuantity.unit, result.valueQuantity.code)
    if result.specimen:
        yield result.specimen.display
        if (found := contents.resolve(result.specimen, entry)) and found.specimen.type:
            yield from found.specimen.type.texts


def suggested_by_statement(vocabulary: Vocabulary, entry: Entry, code: Concept) -> dict[str, Mention]:
    """Return the findings that a resource other than an Observation suggests by its code or in its remarks."""
    # A report's own code names an examination and not its result, and `suspects_in_report` reads it.
    by_code = {} if entry.kind == "DiagnosticReport" else _mentioned_by(vocabulary, code)
    if entry.kind == "Procedure" and by_code and _LABORATORY_ORDER.found_in(words_of(code.texts)):
        # Record systems list orders among the Procedures, and an order for a pregnancy test tells nothing.
        by_code = {name: mention for name, mention in by_code.items() if mention.finding.for_life}
    in_remarks = _mentioned_in_remarks(
        vocabulary, entry, with_narrative=entry.kind != "DiagnosticReport" and not code.texts
    )
    return {name: replace(mention, in_passing=True) for name, mention in in_remarks.items()} | by_code


def _mentioned_in_remarks(vocabulary: Vocabulary, entry: Entry, with_narrative: bool) -> dict[str, Mention]:
    if vocabulary.left_text_unread:
        return {}
    try:
        remarks = parse(_Remarks, entry.resource, entry.place)
    except Problem:
        # A null where FHIR allows none must not hide a pregnancy beside it, so the bare texts are read instead.
        elements = [entry.resource.get(name) for name in _Remarks.model_fields if name != "text"]
        return vocabulary.mentioned_in("\n".join(_strings_in(elements)))
    references = [*remarks.reasonReference, *(diagnosis.condition for diagnosis in remarks.diagnosis)]
    texts = [remarks.conclusion, *(note.text for note in remarks.note), *(each.display for each in references)]
    if with_narrative and remarks.text:
        texts.append(" ".join(_TAG.sub(" ", remarks.text.div[: 4 * MAX_TEXT]).split()))
    found: dict[str, Mention] = {}
    for text in texts:
        found |= vocabulary.mentioned_in(text)
    for concept in (*remarks.type, *remarks.reasonCode, *remarks.conclusionCode):
        found |= _mentioned_by(vocabulary, concept)
    return found


def _strings_in(elements: list[object]) -> Iterator[str]:
    """Yield every string in the JSON values, however deep it lies."""
    pending = list(elements)
    while pending:
        element = pending.pop()
        if isinstance(element, str):
            yield element
        elif isinstance(element, dict | list):
            pending += element.values() if isinstance(element, dict) else element


def _mentioned_by(vocabulary: Vocabulary, concept: Concept, specimen: str = "") -> dict[str, Mention]:
    """Return the findings in a concept's codes and texts. A measurement counts only where a number follows its name."""
    if not (concept.coding or concept.text):
        return {}
    named = [*vocabulary.stated_by(concept), *vocabulary.suggested_by(concept, words_of(concept.texts))]
    found = {finding.name: Mention(finding, concept.shown) for finding in named if not finding.scale}
    # A local code is left out here, since “T39” or “HR20” is no measurement.
    for text in (concept.text, *(coding.display for coding in concept.coding)):
        found |= vocabulary.mentioned_in(text, specimen)
    return found
