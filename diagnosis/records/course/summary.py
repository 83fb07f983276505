"""Keeps an episode's summary fields, its amendments and its row on the board in step with its history."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from diagnosis.records import periods
from diagnosis.records.ages import age_band
from diagnosis.records.course.amendments import advice_differs, amend
from diagnosis.records.course.care import care_of
from diagnosis.records.course.entries import PatientRecord, in_course, record_of, standing_decisions
from diagnosis.records.course.given import as_given
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Care, Decision, Disposition, Episode, Examination, OutcomeReport, Patient, Status
from diagnosis.records.sharing import shares

FOLLOW_UP_AFTER = timedelta(days=7)
_SET_ELSEWHERE = ("id", "awaits_estimate", "silent", "for_review", "for_learning")
_SUMMARISED = [field.name for field in Episode._meta.fields if field.name not in _SET_ELSEWHERE]


def refresh(episode: Episode, record: PatientRecord | None = None) -> None:
    """Bring the episode's summary up to date, and that of any other episode whose findings change with it.

    Call it after any change to the episode's history, with the patient locked.
    """
    record = record or record_of(episode.patient)
    others = {entry.episode_id for entry in amend(record)} - {episode.pk}
    for each in (episode, *Episode.objects.filter(pk__in=others)):
        _save_summary(each, record)


def refresh_patient(patient: Patient, **signal: object) -> None:
    """Receives `identity_changed`."""
    if episode := patient.episodes.first():
        refresh(episode, record_of(patient))


def refresh_migrated() -> None:
    """Fill in the summaries that a migration left empty.

    A migration cannot do that itself, since advising needs the knowledge and so the tables in their final form.
    """
    for pk in set(Episode.objects.filter(advised=None, decisive__isnull=False).values_list("patient", flat=True)):
        with transaction.atomic():
            if patient := Patient.objects.select_for_update().filter(pk=pk).first():
                _refresh_upgraded(patient)


def _refresh_upgraded(patient: Patient) -> None:
    record, episodes = record_of(patient), list(patient.episodes.all())
    shown = {entry.pk: entry.present for entry in record.history}
    amend(record, by_upgrade=True)
    for episode in episodes:
        course = record.course_of(episode.pk)
        if course and episode.latest_id and advice_differs(shown[episode.latest_id], course[-1].present):
            episode.changed_by_upgrade_at = timezone.now()
        _save_summary(episode, record)


def _save_summary(episode: Episode, record: PatientRecord) -> None:
    history = [entry for entry in record.history if entry.episode_id == episode.pk]
    decisions, reports = list(episode.decisions.all()), list(episode.reports.all())
    summarise(episode, history, decisions, reports)
    # The release fields are not written, since `set_standing_release` changes them without locking each patient.
    episode.save(update_fields=_SUMMARISED)
    if care := care_of(episode, history, decisions, reports, episode.departures.last()):
        care.save()
    else:
        Care.objects.filter(episode=episode).delete()
    shares.schedule_end(episode, in_care=care is not None)


def summarise(
    episode: Episode,
    history: Sequence[Examination],
    decisions: Sequence[Decision],
    reports: Sequence[OutcomeReport],
) -> None:
    """Set the fields from all its examinations, and from its decisions and reports, each oldest first."""
    examinations = in_course(history)
    report = reports[-1] if reports else OutcomeReport(status=Status.OPEN)
    episode.status, episode.outcome, episode.basis = report.status, report.outcome, report.basis
    if flagged_at := episode.changed_by_upgrade_at:
        is_heeded = any(row.saved_at > flagged_at for row in (*history, *decisions, *reports))
        episode.changed_by_upgrade_at = None if is_heeded or episode.status != Status.OPEN else flagged_at

    latest = episode.latest = examinations[-1] if examinations else None
    episode.latest_recommendation = latest.present.recommendation if latest else ""
    episode.follow_up_on = None
    if latest:
        episode.last_examined_at = latest.examined_at
        if episode.status == Status.OPEN:
            episode.follow_up_on = episode.remind_on or timezone.localdate(latest.examined_at) + FOLLOW_UP_AFTER

    standing = standing_decisions(decisions)
    decided = {e: standing[e.lineage] for e in examinations if e.lineage in standing}
    episode.operated = report.operated or any(each.disposition == Disposition.OPERATE for each in decided.values())
    known_at = next((report.saved_at for report in reports if report.status == Status.CONFIRMED), None)
    decisive = _decisive(examinations, decided, known_at, history)
    _describe_case(episode, decisive)
    if decisive:
        given = episode.advised = as_given(decisive, history, decisions, known_at)
        episode.physician_id = next(e.author_id for e in history if e.lineage == given.lineage and not e.supersedes_id)
        episode.version_id = given.version_id
        episode.appendicitis, episode.recommendation = given.appendicitis, given.recommendation
    decision = decided.get(decisive) if decisive else None
    episode.action, episode.disposition = (decision.action, decision.disposition) if decision else ("", "")
    episode.agreement = episode.action == episode.recommendation if episode.action and episode.recommendation else None


def _decisive(
    examinations: Sequence[Examination],
    decided: Mapping[Examination, Decision],
    known_at: datetime | None,
    history: Sequence[Examination],
) -> Examination | None:
    """Return the examination that stands for the episode in review and learning.

    It is the first one whose action was not to keep the patient, or a return visit would hide a missed appendicitis. If
    every action kept the patient, it is the last one with an action. Without any action, it is the last one before the
    outcome was known.
    """
    if decided:
        final = (examination for examination, decision in decided.items() if decision.disposition != Disposition.STAY)
        return next(final, list(decided)[-1])
    # Findings from after the outcome was known would flatter the advice. So would results added then and dated back.
    added = (row for row in history if row.kind == Examination.Kind.RESULTS and not row.supersedes_id)
    too_late = {row.lineage for row in added if known_at and row.saved_at > known_at}
    in_time = [e for e in examinations if known_at is None or (e.examined_at <= known_at and e.lineage not in too_late)]
    return in_time[-1] if in_time else next(iter(examinations), None)


def _describe_case(episode: Episode, examination: Examination | None) -> None:
    """Set the episode's fields that repeat its decisive examination, or empty them if it has none."""
    episode.decisive = examination
    if examination is None:
        episode.advised = episode.physician = episode.version = episode.examined_at = episode.quarter = None
        episode.appendicitis = episode.estimate = None
        episode.age_band = episode.sex = episode.recommendation = ""
        return
    episode.examined_at, episode.quarter = examination.examined_at, periods.containing(examination.examined_at)
    episode.estimate, findings = examination.estimate, examination.present.findings
    age = {name: text for name, text in findings.items() if name == "age"}
    episode.age_band = age_band(readings_under(catalogue_of(examination), age).get("age"))
    episode.sex = findings.get("sex", "")


def advice_given(episode: Episode) -> Examination:
    """The decisive examination with the advice that the physician decided on."""
    given = episode.advised or episode.decisive
    assert given, "an episode whose examinations were all withdrawn is no case"
    return as_given(given, [given], list(episode.decisions.all()), None)
