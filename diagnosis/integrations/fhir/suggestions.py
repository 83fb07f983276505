"""Which findings a resource may be about, when none of its codes states one."""

import re
from collections.abc import Iterator

from pydantic import Field

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.phrases import MAX_TEXT, MAX_TEXTS, words_of
from diagnosis.integrations.fhir.resources import MAX_SHOWN, Concept, Element, Many, Quantity, Reference, parse
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.base.catalogue import Finding

_TAG = re.compile(r"<[^<>]*>")
_BEFORE_NUMBER = re.compile(r"\b((?:[^\W\d_]{1,30}[ -]){0,2}[^\W\d_]{1,30})[ :=<>]{1,4}\d")


class Note(Element):
    text: str = ""


class Narrative(Element):
    div: str = ""


class Remarks(Element):
    """What a Condition or a Procedure says beside its code."""

    note: Many[Note] = []
    text: Narrative | None = None


class _Result(Element):
    """What beside its code tells what an Observation is about."""

    valueQuantity: Quantity | None = None
    valueCodeableConcept: Concept = Field(default_factory=Concept)
    valueString: str = ""
    specimen: Reference | None = None


def suggested_in(
    vocabulary: Vocabulary, contents: Contents, entry: Entry, code: Concept, component: int | None
) -> list[Finding]:
    """Return the findings that an Observation, or one of its components, may be about."""
    stated = entry.resource if component is None else entry.resource["component"][component]
    words = words_of(code.texts)
    found = vocabulary.suggested_by(code, words)
    if not (found or "valueString" in stated or "valueCodeableConcept" in stated):
        return []
    try:
        result = parse(_Result, stated, entry.place)
        specimen = words_of(_of_specimen(contents, entry, result))
    except Problem:
        return found
    answer = result.valueCodeableConcept
    said = (result.valueString or answer.shown)[:MAX_TEXT]
    if found and (specimen or said):
        # Only a test strip gives “Leukocytes: negative”, so a measurement's name is read on into its result.
        # A remark after that may name another specimen without being about one.
        start = " ".join(said.split()[:2])
        in_context = words_of(f"{text[:MAX_TEXT]} {start}" for text in code.texts[:MAX_TEXTS])
        fitting = vocabulary.suggested_by(code, in_context, specimen)
        found = [finding for finding in found if not finding.scale or finding in fitting]
    if said:
        found += _in_answer(vocabulary, answer, result.valueString, f"{words} | {specimen}")
    return list({finding.name: finding for finding in found}.values())


def _in_answer(vocabulary: Vocabulary, answer: Concept, text: str, specimen: str) -> list[Finding]:
    """“Past surgery” has a finding for its answer, and “Blood count” may have “WBC 19.2, Hb 13”."""
    named = [*vocabulary.stated_by(answer), *vocabulary.suggested_by(answer, words_of([text, *answer.texts]))]
    found = [finding for finding in named if not finding.scale]
    if labels := _BEFORE_NUMBER.findall(text[:MAX_TEXT]) if len(found) < len(named) else []:
        measured = vocabulary.suggested_by(Concept(), words_of(labels), f"{specimen} | {words_of([text])}")
        found += [finding for finding in measured if finding.scale]
    return found


def _of_specimen(contents: Contents, entry: Entry, result: _Result) -> Iterator[str]:
    """Laboratories call the leukocytes of the urine “WBC” too. Their unit or their specimen tells them apart."""
    if result.valueQuantity:
        yield from (result.valueQuantity.unit, result.valueQuantity.code)
    if result.specimen:
        yield result.specimen.display
        if (found := contents.resolve(result.specimen, entry)) and found.specimen.type:
            yield from found.specimen.type.texts


def suggested_by_statement(vocabulary: Vocabulary, entry: Entry, code: Concept) -> tuple[str, list[Finding]]:
    """Return the words of a Condition or a Procedure, and the findings that it may be about.

    Record systems list orders among the Procedures, so a pregnancy test there says nothing. A note on a Condition
    often holds a plan, so it counts only where the code has no words.
    """
    is_procedure = entry.kind == "Procedure"
    texts = [*code.texts, *(_remarks(entry, with_narrative=not code.texts) if is_procedure or not code.texts else ())]
    suggested = vocabulary.suggested_by(code, words_of(texts))
    found = [finding for finding in suggested if not finding.scale and (finding.for_life or not is_procedure)]
    return "; ".join(dict.fromkeys([code.shown, *texts[len(code.texts) :]])).strip("; ")[: 2 * MAX_SHOWN], found


def _remarks(entry: Entry, with_narrative: bool) -> list[str]:
    try:
        remarks = parse(Remarks, entry.resource, entry.place)
    except Problem:
        return []
    texts = [note.text for note in remarks.note[:MAX_TEXTS]]
    if with_narrative and remarks.text:
        texts.append(" ".join(_TAG.sub(" ", remarks.text.div[: 4 * MAX_TEXT]).split()))
    return texts
