"""Stored findings, read under their own catalogue or a later one."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial

from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from diagnosis.records.models import Examination
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.formats import read_as_stored
from knowledge.base.knowledge_base import KnowledgeBase, PriorChoice
from knowledge.clinical.advice_text import advice_with_test
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import InvalidFindings, Reading, UnreadableValue, read_findings, read_value
from knowledge.models import Version

Stored = Mapping[str, str]

CASE_FINDINGS = Coalesce("decisive__amendment__findings", "decisive__findings")
"""In a query of episodes: the findings of the examination that counts, as they stand after every correction."""


def catalogue_of(examination: Examination) -> Catalogue:
    return base_of(examination).catalogue


def base_of(examination: Examination) -> KnowledgeBase:
    return _base(examination.version_id, examination.fingerprint)


@lru_cache(maxsize=64)
def _base(number: int, _fingerprint: str) -> KnowledgeBase:
    """Return a version's knowledge base without its fitted models, which a list of many versions does not need.

    The fingerprint is only part of the cache key.
    """
    return read_as_stored(Version.objects.get(number=number).files)


def prior_under(base: KnowledgeBase, setting: str, prior: float | None) -> PriorChoice:
    """Return an examination's setting if this knowledge base has it, and otherwise its own prior or None."""
    return setting if any(each.name == setting for each in base.settings) else prior


def advice_of(examination: Examination) -> str:
    """Return the examination's recommendation with its next test, in the reader's language."""
    if examination.blinded and not examination.recommendation:
        return _("Hidden for the study")
    base = base_of(examination)
    action = base.catalogue.action(examination.recommendation) if examination.recommendation else None
    return advice_with_test(action, base.test(examination.next_test) if examination.next_test else None)


def readings_under(catalogue: Catalogue, findings: Stored) -> dict[str, Reading]:
    """Return the findings that the catalogue can read. A later version may have dropped a finding or an option."""
    try:
        return read_findings(catalogue, findings)
    except InvalidFindings as error:
        return error.readings


def left_out_by(catalogue: Catalogue, examination: Examination) -> list[Reading]:
    """The examination's findings that this catalogue cannot read."""
    readable = readings_under(catalogue, examination.present.findings)
    own = readings_under(catalogue_of(examination), examination.present.findings)
    return [reading for name, reading in own.items() if name not in readable]


def reading_in(examination: Examination, name: str, text: str) -> Reading | None:
    """Read one value under the examination's catalogue. None if that has no such finding or cannot read it."""
    return _reading(examination.version_id, examination.fingerprint, name, text)


@lru_cache(maxsize=4096)
def _reading(number: int, fingerprint: str, name: str, text: str) -> Reading | None:
    """The result is cached, since every save reads the patient's whole course, in which most values recur."""
    return reading_under(_base(number, fingerprint).catalogue, name, text)


def reading_under(catalogue: Catalogue, name: str, text: str) -> Reading | None:
    """Read one value. Return None if the catalogue has no such finding or cannot read the text."""
    try:
        return read_value(catalogue.finding(name), text) if name in catalogue else None
    except UnreadableValue:
        return None


def is_count(finding: Finding, typed: str) -> bool:
    """Return whether a percentage, such as the neutrophils, was typed as an absolute count."""
    try:
        read_value(finding, typed)
    except UnreadableValue:
        return bool(finding.scale and finding.scale.share_of)
    return False


def retyped(catalogue: Catalogue, examination: Examination) -> dict[str, str]:
    """Return the examination's stated findings as the fields of a form under this catalogue.

    A measurement appears as it was typed, unless this catalogue would read that text as another value.
    """
    as_typed, fields = readings_under(catalogue, examination.typed), {}
    for name, stored in readings_under(catalogue, examination.stated).items():
        typed = examination.typed.get(name, "")
        reads_alike = as_typed.get(name) == stored or is_count(stored.finding, typed)
        fields[name] = typed if stored.finding.scale and reads_alike else stored.canonical
    return fields


def cases_from(
    catalogue: Catalogue,
    rows: Iterable[Stored],
    ids: Sequence[str] | None = None,
    outcomes: Sequence[str | None] | None = None,
) -> Cases:
    """Many examinations' `findings` in columns. What the catalogue cannot read counts as not examined."""
    read = cache(partial(reading_under, catalogue))
    readings = [{name: r for name, text in row.items() if (r := read(name, text))} for row in rows]
    return Cases.from_readings(catalogue, readings, ids, outcomes)
