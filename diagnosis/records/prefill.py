"""What a new examination's form starts with."""

from collections.abc import Mapping

from django.utils import timezone

from diagnosis.records.ages import completed_years, contradicts
from diagnosis.records.findings import readings_under, retyped
from diagnosis.records.models import Episode, Examination, Patient
from knowledge.base.catalogue import Catalogue

# What does not change within hours. Signs, history and results are examined afresh.
_WITHIN_AN_EPISODE = ("age", "sex", "pregnant", "appendectomy")


def for_re_examination(catalogue: Catalogue, episode: Episode) -> dict[str, str]:
    before = retyped(catalogue, episode.latest) if episode.latest else {}
    typed = {name: text for name, text in before.items() if name in _WITHIN_AN_EPISODE}
    return with_current_age(catalogue, typed, episode.patient)


def for_new_episode(catalogue: Catalogue, patient: Patient) -> dict[str, str]:
    episodes = list(patient.episodes.filter(latest__isnull=False).select_related("latest").order_by("last_examined_at"))
    typed = {}
    for episode in episodes:
        before = episode.latest.findings if episode.latest else {}
        if "sex" in before:
            typed["sex"] = before["sex"]
        if episode.operated or before.get("appendectomy") == "yes":
            typed["appendectomy"] = "yes"
    return with_current_age(catalogue, {name: typed[name] for name in readings_under(catalogue, typed)}, patient)


def with_current_age(catalogue: Catalogue, typed: dict[str, str], patient: Patient) -> dict[str, str]:
    if patient.birth_date is None or "age" not in catalogue:
        return typed
    age = readings_under(catalogue, typed).get("age")
    if age and not contradicts(age, patient.birth_date, timezone.now()):
        return typed
    return {**typed, "age": str(completed_years(patient.birth_date, timezone.now()))}


def unchanged(catalogue: Catalogue, start: Mapping[str, str], typed: Mapping[str, str]) -> list[str]:
    before, now = readings_under(catalogue, start), readings_under(catalogue, typed)
    return [name for name, reading in before.items() if now.get(name) == reading]


def merged(catalogue: Catalogue, base: Examination, typed: Mapping[str, str], newer: Examination) -> dict[str, str]:
    """What was changed from `base`, laid over an examination that another window saved first."""
    start = retyped(catalogue, base)
    changed = {*start, *typed} - set(unchanged(catalogue, start, typed))
    theirs = {name: text for name, text in retyped(catalogue, newer).items() if name not in changed}
    return theirs | {name: text for name, text in typed.items() if name in changed}
