"""Which finding a record's code states, and which findings a code or its text may be about."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.phrases import Phrases, whole_names
from diagnosis.integrations.fhir.resources import Concept
from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import SAMPLE, Catalogue, Finding
from knowledge.base.record_terms import CLASSIFICATIONS, RecordTerms
from knowledge.base.scale import Scale

CodeLists = Mapping[str, tuple[str, ...]]
Pair = tuple[str, str]
"""A system and one of its codes."""

_OTHER_SPECIMEN = Phrases(
    *("urin*", "UA", "ur", "harn", "harnsediment", "sediment", "dipstick", "test strip", "*stix", "teststreifen"),
    *("U leu*", "leukozyten U", "HPF", "LPF", "stool", "stuhl"),
    *("fecal", "faecal", "CSF", "liquor", "fluid", "fld", "ascites", "punktat", "semen", "sputum", "swab", "marrow"),
)
_BLOOD = Phrases("blood", "bld", "*blut", "serum", "plasma", "u. Diff*", unless=["white blood"])


class Vocabulary:
    """The codes and names of the live knowledge, together with those of this release.

    What a code means does not depend on the version of the knowledge. A site that still runs an older one would
    otherwise pass over results that this release knows.
    """

    def __init__(self, live: Catalogue) -> None:
        shipped = shipped_base().catalogue
        taken = {code for finding in live.findings for code in (*finding.loinc, *finding.snomed)}
        findings = (_joined(f, shipped.finding(f.name), taken) if f.name in shipped else f for f in live.findings)
        self.catalogue = replace(live, findings=tuple(findings))
        self.findings = [f for f in self.catalogue.findings if f.loinc or f.snomed or f.record != RecordTerms()]
        """Those that a record system can state in its own terms."""
        self._stating = {
            f.name: _union({"loinc": (*f.loinc, *_flat(f.record.parts)), "snomed": f.snomed}, f.record.codes)
            for f in self.findings
        }
        self._names = {
            f.name: Phrases(*f.report_names, *f.record.names, unless=f.record.other_names) for f in self.findings
        }
        self._abbreviations = {f.name: whole_names(f.record.abbreviations) for f in self.findings}
        # A long record has the same few hundred names again and again.
        self._suggested = lru_cache(maxsize=2048)(self._suggest)

    def loinc_of(self, finding: Finding) -> list[str]:
        """Return every LOINC code that is worth fetching for a finding."""
        return [*self._stating[finding.name]["loinc"], *finding.record.possible_codes.get("loinc", ())]

    def stated_by(self, concept: Concept) -> list[Finding]:
        coded = _by_scheme(concept.pairs)
        return [finding for finding in self.findings if _is_listed(coded, self._stating[finding.name])]

    def suggested_by(self, concept: Concept, words: str, specimen: str = "") -> list[Finding]:
        """Return the findings that a concept may be about, by a code or by the words that go with it."""
        return list(self._suggested(frozenset(concept.pairs), frozenset(whole_names(concept.texts)), words, specimen))

    def _suggest(self, pairs: frozenset[Pair], whole: frozenset[str], words: str, specimen: str) -> list[Finding]:
        coded = _by_scheme(pairs)
        # A code that has lost its system still looks like itself.
        bare = {code for system, code in pairs if not system or "loinc" in system.lower()}
        local = {code for scheme, code in coded if not scheme}
        found = []
        for finding in self.findings:
            stating = self._stating[finding.name]
            by_code = _is_listed(coded, finding.record.possible_codes) or _resembles(bare, local, stating)
            by_name = bool(whole & self._abbreviations[finding.name]) or self._names[finding.name].found_in(words)
            if by_code or (by_name and not (finding.holds == SAMPLE and _is_other_specimen(f"{words} | {specimen}"))):
                found.append(finding)
        return found


def is_listed(concept: Concept, lists: CodeLists) -> bool:
    """Whether one of the concept's codes is in the list for its system."""
    return _is_listed(_by_scheme(concept.pairs), lists)


def _is_listed(coded: Iterable[Pair], lists: CodeLists) -> bool:
    for scheme, code in coded:
        listed = lists.get(scheme, ())
        if code in listed:
            return True
        if listed and scheme in CLASSIFICATIONS and _pointless(code).startswith(_beginnings(listed)):
            return True
    return False


def _by_scheme(pairs: Iterable[Pair]) -> list[Pair]:
    return [(codes.scheme_of(system), code) for system, code in pairs]


def _resembles(bare: set[str], local: set[str], stating: CodeLists) -> bool:
    """Record systems give the classifications addresses of their own, so there any unknown system may be one."""
    if bare and not bare.isdisjoint(_flat(stating)):
        return True
    classified = [code for scheme in CLASSIFICATIONS for code in stating.get(scheme, ())] if local else []
    return any(code == each or (not each.isdigit() and code.startswith(each)) for code in local for each in classified)


def _is_other_specimen(words: str) -> bool:
    return _OTHER_SPECIMEN.found_in(words) and not _BLOOD.found_in(words)


def _pointless(code: str) -> str:
    """Senders often leave a code's point out."""
    return code[:20].upper().replace(".", "")


@lru_cache(maxsize=256)
def _beginnings(listed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_pointless, listed))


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
