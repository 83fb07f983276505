"""Which finding a record's code states, and which findings a code or its text may be about."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.free_text import LabelledNumber, labelled_numbers_in, sentences_in
from diagnosis.integrations.fhir.phrases import Phrases, whole_names, words_of
from diagnosis.integrations.fhir.resources import MAX_SHOWN, Concept
from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import SAMPLE, Catalogue, Finding
from knowledge.base.record_terms import CLASSIFICATIONS, RecordTerms
from knowledge.base.scale import Scale

CodeLists = Mapping[str, tuple[str, ...]]
Pair = tuple[str, str]
"""A system and one of its codes."""

MAX_LOOK_UPS = 100_000
"""After this many different names, sentences and labelled numbers, no more of a record's free text is read."""
_ICD_9_PROCEDURE = re.compile(r"\d\d\.")

_OTHER_SPECIMEN = Phrases(
    *("urin*", "UA", "ur", "harn", "harnsediment", "sediment", "dipstick", "test strip", "*stix", "teststreifen"),
    *("U leu*", "leukozyten U", "HPF", "LPF", "stool", "stuhl"),
    *("fecal", "faecal", "CSF", "liquor", "fluid", "fld", "ascites", "punktat", "semen", "sputum", "swab", "marrow"),
)
_BLOOD = Phrases("blood", "bld", "*blut", "serum", "plasma", "u. Diff*", unless=["white blood"])


@dataclass(frozen=True)
class Mention:
    """A finding that a record suggests without stating it by a listed code."""

    finding: Finding
    words: str = ""
    """The record's words to quote. Empty if the name of a result suggests the finding."""
    in_passing: bool = False
    """It stands in a note, a reason or a conclusion, and is not what the resource is about."""


class Vocabulary:
    """The codes and names of the live knowledge, together with those of this release. Make one for each record.

    What a code means does not depend on the version of the knowledge. A site that still runs an older one would
    otherwise pass over results that this release knows.
    """

    def __init__(self, live: Catalogue) -> None:
        shipped = shipped_base().catalogue
        taken = {code for finding in live.findings for code in (*finding.loinc, *finding.snomed)}
        findings = [
            _joined(finding, shipped.finding(finding.name), taken) if finding.name in shipped else finding
            for finding in live.findings
        ]
        self.catalogue = replace(live, findings=tuple(findings))
        self.findings = [f for f in self.catalogue.findings if f.loinc or f.snomed or f.record != RecordTerms()]
        """The findings that have codes or names for record systems."""
        self._stating = {finding.name: _stating_codes(finding) for finding in self.findings}
        self._names = {
            f.name: Phrases(*f.report_names, *f.record.names, unless=f.record.other_names) for f in self.findings
        }
        self._abbreviations = {f.name: whole_names(f.record.abbreviations) for f in self.findings}
        # A long record has the same few hundred names again and again.
        self._suggested = lru_cache(maxsize=2048)(self._suggest)
        self._stated = lru_cache(maxsize=2048)(self._state)
        self._mentioned = lru_cache(maxsize=2048)(self._mention)
        self._look_ups_left = MAX_LOOK_UPS

    @property
    def left_text_unread(self) -> bool:
        """Whether the record has more free text than `mentioned_in` reads."""
        return self._look_ups_left < 0

    def has_codes_for(self, finding: Finding) -> bool:
        """Return whether any code states the finding, and does not merely suggest it."""
        return any(self._stating[finding.name].values())

    def loinc_of(self, finding: Finding) -> list[str]:
        """Return every LOINC code that is worth fetching for a finding."""
        return [*self._stating[finding.name]["loinc"], *finding.record.possible_codes.get("loinc", ())]

    def stated_by(self, concept: Concept) -> list[Finding]:
        """Return the findings that have one of the concept's codes on their list."""
        return list(self._stated(frozenset(concept.pairs)))

    def _state(self, pairs: frozenset[Pair]) -> list[Finding]:
        coded = _by_scheme(pairs)
        return [finding for finding in self.findings if _is_listed(coded, self._stating[finding.name])]

    def suggested_by(self, concept: Concept, words: str, specimen: str = "") -> list[Finding]:
        """Return the findings that a concept may be about, by a code or by the words that go with it."""
        return list(self._suggested(frozenset(concept.pairs), frozenset(whole_names(concept.texts)), words, specimen))

    def _suggest(self, pairs: frozenset[Pair], whole: frozenset[str], words: str, specimen: str) -> list[Finding]:
        self._look_ups_left -= 1
        coded = _by_scheme(pairs)
        # Senders leave a code's system out, or misspell it.
        bare = {code for system, code in pairs if not system or "loinc" in system.lower()}
        local = {code for scheme, code in coded if not scheme}
        found = []
        for finding in self.findings:
            stating = self._stating[finding.name]
            by_code = _is_listed(coded, finding.record.possible_codes) or _resembles(bare, local, stating)
            by_name = bool(whole & self._abbreviations[finding.name]) or self._names[finding.name].found_in(words)
            if by_code or (by_name and not _is_of_other_specimen(finding, f"{words} | {specimen}")):
                found.append(finding)
        return found

    def mentioned_in(self, text: str, specimen: str = "") -> dict[str, Mention]:
        """Return the findings that a free text names. A measurement counts only where a number follows its name."""
        return dict(self._mentioned(text, specimen)) if text else {}

    def _mention(self, text: str, specimen: str) -> dict[str, Mention]:
        found: dict[str, Mention] = {}
        for sentence in sentences_in(text):
            numbers = list(labelled_numbers_in(sentence))
            self._look_ups_left -= 1 + len(numbers)
            if self.left_text_unread:
                break
            words = words_of([sentence])
            for finding in self.findings:
                if not finding.scale and self._names[finding.name].found_in(words):
                    found.setdefault(finding.name, Mention(finding, sentence[: 2 * MAX_SHOWN]))
            for number in numbers:
                for finding in self._measured_by(number, specimen):
                    found.setdefault(finding.name, Mention(finding, number.text))
        return found

    def _measured_by(self, number: LabelledNumber, specimen: str) -> Iterator[Finding]:
        label, whole = words_of([number.label]), whole_names([number.label, number.last_word])
        for finding in self.findings:
            if not finding.scale:
                continue
            names = self._names[finding.name]
            abbreviated = not whole.isdisjoint(self._abbreviations[finding.name])
            if names.found_in(label) or (abbreviated and not names.has_exception_in(label)):
                context = f"{label} | {words_of(number.specimen_hints)} | {specimen}"
                if not _is_of_other_specimen(finding, context):
                    yield finding


def as_procedure(concept: Concept) -> Concept:
    """Return a Procedure's code with the point that ICD-9-CM has after the second digit, if it was left out.

    Only that point tells the appendectomy 47.19 from the nasal polyp 471.9.
    """
    codings = []
    for coding in concept.coding:
        lacks_point = codes.scheme_of(coding.system) == "icd-9-cm" and coding.code.isdigit()
        pointed = f"{coding.code[:2]}.{coding.code[2:]}"
        codings.append(coding.model_copy(update={"code": pointed}) if lacks_point else coding)
    return concept.model_copy(update={"coding": codings})


def is_listed(concept: Concept, lists: CodeLists) -> bool:
    """Whether one of the concept's codes is in the list for its system."""
    return _is_listed(_by_scheme(concept.pairs), lists)


def _is_listed(coded: Iterable[Pair], lists: CodeLists) -> bool:
    for scheme, code in coded:
        listed = lists.get(scheme, ())
        if code in listed:
            return True
        if listed and scheme in CLASSIFICATIONS and _comparable(code).startswith(_prefixes(listed)):
            return True
    return False


def _by_scheme(pairs: Iterable[Pair]) -> list[Pair]:
    return [(codes.scheme_of(system), code) for system, code in pairs]


def _resembles(bare: set[str], local: set[str], stating: CodeLists) -> bool:
    """Return whether a code without a system (`bare`), or of an unknown one (`local`), equals a code in `stating`.

    Record systems give classifications such as ICD-10 addresses of their own, so an unknown system may be one of them.
    """
    if bare and not bare.isdisjoint(_flat(stating)):
        return True
    classified = [code for scheme in CLASSIFICATIONS for code in stating.get(scheme, ())] if local else []
    # A local number that merely begins with the digits of a listed code is a coincidence.
    prefixes = tuple(code for code in classified if not code.isdigit())
    return any(code in classified or code.startswith(prefixes) for code in local)


def _is_of_other_specimen(finding: Finding, words: str) -> bool:
    return finding.holds == SAMPLE and _OTHER_SPECIMEN.found_in(words) and not _BLOOD.found_in(words)


def _comparable(code: str) -> str:
    """Return the code without its point, which senders often leave out. See `as_procedure` for the exception."""
    code = code[:20].upper()
    return code if _ICD_9_PROCEDURE.match(code) else code.replace(".", "")


@lru_cache(maxsize=256)
def _prefixes(listed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_comparable, listed))


def _stating_codes(finding: Finding) -> CodeLists:
    loinc = (*finding.loinc, *_flat(finding.record.parts))
    return _union({"loinc": loinc, "snomed": finding.snomed}, finding.record.codes)


def _flat(lists: CodeLists) -> list[str]:
    return [code for listed in lists.values() for code in listed]


def _union(one: CodeLists, other: CodeLists) -> CodeLists:
    return {key: (*one.get(key, ()), *other.get(key, ())) for key in {**one, **other}}


def _joined(own: Finding, shipped: Finding, taken: set[str]) -> Finding:
    """Return the site's finding with the shipped codes and names. A code that the site has placed stays where it is."""
    if own == shipped or bool(own.scale) != bool(shipped.scale):
        return own
    record = RecordTerms(
        codes=_union(own.record.codes, shipped.record.codes),
        possible_codes=_union(own.record.possible_codes, shipped.record.possible_codes),
        names=(*own.record.names, *shipped.record.names, *shipped.report_names),
        abbreviations=(*own.record.abbreviations, *shipped.record.abbreviations),
        other_names=(*own.record.other_names, *shipped.record.other_names),
        parts=_union(own.record.parts, shipped.record.parts),
        threshold=own.record.threshold or shipped.record.threshold,
    )
    return replace(
        own,
        loinc=(*own.loinc, *(code for code in shipped.loinc if code not in taken)),
        snomed=(*own.snomed, *(code for code in shipped.snomed if code not in taken)),
        record=record,
        scale=own.scale and shipped.scale and _with_spellings(own.scale, shipped.scale),
    )


def _with_spellings(own: Scale, shipped: Scale) -> Scale:
    spellings = {unit.name: unit.spellings for unit in shipped.units}
    others = (replace(unit, spellings=(*unit.spellings, *spellings.get(unit.name, ()))) for unit in own.other_units)
    return replace(own, spellings=(*own.spellings, *spellings.get(own.unit, ())), other_units=tuple(others))
