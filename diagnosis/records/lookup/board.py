"""The patients in care whom a physician owns or shares, put into words. The number of queries is fixed."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from diagnosis.records.findings import advice_of, base_of, reading_in
from diagnosis.records.models import Alarm, Examination, Stage
from diagnosis.records.ownership import in_care
from knowledge.wording import percent_or_dash

_COLUMNS = (
    *("episode_id", "stage", "alarm", "since", "due_at", "appendicitis", "next_test", "age", "sex"),
    *(
        f"episode__{name}"
        for name in ("owner_id", "patient_id", "latest_id", "latest_recommendation", "awaits_estimate")
    ),
    *(f"episode__latest__{name}" for name in ("version_id", "fingerprint", "blinded")),
    *(f"episode__patient__{name}" for name in ("pseudonym", "name")),
)
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Row:
    episode: UUID
    patient: UUID
    latest: UUID
    stage: str
    pseudonym: str
    name: str
    age_and_sex: str
    advice: str
    awaited: str
    tone: str
    """`error` for an alarm, `warning` if it is overdue, else empty."""
    due: str
    """The alarm, or when the next step is due."""
    owner: User


def board_of(user: User) -> list[Row]:
    """Return the physician's board: the alarms first, then the other patients by when their next step is due."""
    found = list(in_care(user).values_list(*_COLUMNS, named=True))
    ranks = {alarm: rank for rank, alarm in enumerate([*Alarm.values, ""])}
    found.sort(key=lambda care: (ranks[care.alarm], care.due_at, care.episode_id))
    owners = User.objects.in_bulk({care.episode__owner_id for care in found})
    now, duration, alarms = timezone.now(), cache(_duration), {name: str(label) for name, label in Alarm.choices}
    words, person = cache(_advice_and_stage), cache(_age_and_sex)
    overdue, due_in, lasting = _("Overdue by %(time)s"), _("Due in %(time)s"), _("%(stage)s (%(time)s so far)")
    with_figure = _("Appendicitis %(share)s, advice: %(advice)s")
    rows = []
    for care in found:
        version = care.episode__latest__version_id, care.episode__latest__fingerprint
        advice, stage = words(*version, care.episode__latest_recommendation, care.next_test, care.stage)
        if care.episode__latest__blinded and not care.episode__latest_recommendation:
            advice = (
                _("Study: estimate and decision are missing")
                if care.episode__awaits_estimate
                else _("Hidden for the study")
            )
        if care.appendicitis is not None:
            advice = with_figure % {"share": percent_or_dash(care.appendicitis), "advice": advice}
        is_overdue = care.due_at <= now
        due = (overdue if is_overdue else due_in) % {"time": duration(abs(now - care.due_at) // _MINUTE)}
        rows.append(
            Row(
                care.episode_id,
                care.episode__patient_id,
                care.episode__latest_id,
                care.stage,
                care.episode__patient__pseudonym,
                care.episode__patient__name,
                person(*version, care.age, care.sex),
                advice,
                lasting % {"stage": stage, "time": duration(max((now - care.since) // _MINUTE, 0))},
                "error" if care.alarm else "warning" if is_overdue else "",
                alarms.get(care.alarm, due),
                owners[care.episode__owner_id],
            )
        )
    return rows


def _advice_and_stage(version: int, fingerprint: str, recommendation: str, test: str, stage: str) -> tuple[str, str]:
    entry = Examination(version_id=version, fingerprint=fingerprint, recommendation=recommendation, next_test=test)
    awaited = base_of(entry).test(test) if test and stage == Stage.TEST else None
    if awaited and not awaited.action:
        return advice_of(entry), _("Awaited: %(test)s") % {"test": awaited.label}
    return advice_of(entry), str(Stage(stage).label)


def _age_and_sex(version: int, fingerprint: str, age: str, sex: str) -> str:
    entry = Examination(version_id=version, fingerprint=fingerprint)
    readings = (reading_in(entry, name, text) for name, text in (("age", age), ("sex", sex)) if text)
    return ", ".join(reading.shown for reading in readings if reading)


def _duration(minutes: int) -> str:
    # These symbols are the same in every language. The space does not break.
    if minutes < 120:
        return f"{minutes}\u00a0min"
    return f"{minutes // 60}\u00a0h" if minutes < 72 * 60 else f"{minutes // (24 * 60)}\u00a0d"
