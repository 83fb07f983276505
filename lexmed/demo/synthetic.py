"""The people and the history of the demo.

Findings and outcomes are drawn from the model. How these physicians guess, decide and follow up is made up to
fill the pages, and says nothing about real ones.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.roles import Role
from diagnosis.calculator.blinding import is_blinded
from diagnosis.records.course.examinations import Submission, save_examination
from diagnosis.records.course.follow_up import Result, record_action, record_departure, record_outcome
from diagnosis.records.course.targets import AddedResults, Target
from diagnosis.records.models import Basis, Care, Departure, Disposition, Examination, Status
from diagnosis.records.patients import Identity
from diagnosis.records.sharing.release import release_episode, set_standing_release
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.implications import without_contradictions
from knowledge.clinical.synthetic import draw_patients
from knowledge.clinical.values import Reading
from knowledge.wording import plain
from lexmed.demo.study import begin_study, finish_study

PEOPLE = {
    "physician": Role.PHYSICIAN,
    "surgeon": Role.PHYSICIAN,
    "night-physician": Role.PHYSICIAN,
    "knowledge-admin": Role.KNOWLEDGE_ADMIN,
    "reviewer": Role.REVIEWER,
    "account-manager": Role.ACCOUNT_MANAGER,
}
HISTORY = timedelta(days=365)
_STILL_OPEN = 12
"""This many of the latest patients have no outcome yet."""
_STUDIED = 0.8
"""The share of the episodes that are in the study. With fewer, its report would have too few old patients to show."""
_ALWAYS_EXAMINED = ("age", "sex", "pain_rlq", "guarding", "rebound", "temperature", "leukocytes", "ultrasound")
_OF_LATER_VISITS = ("course", "repeat_ultrasound", "observed_hours", "scan_hours", "alarm_hours")
_LATE = ("leukocytes", "neutrophils", "crp", "urine", "ultrasound", "ct", "mri")


def create_people() -> list[User]:
    """Create the demo's accounts. They have no passwords, since the demo's links sign them in."""
    return [User.objects.create_user(name, None, **{f"is_{role}": True}) for name, role in PEOPLE.items()]


@transaction.atomic
def draw_history(
    knowledge: Knowledge,
    physicians: Sequence[User],
    count: int,
    progress: Callable[[float], None] | None = None,
    reviewer: User | None = None,
) -> None:
    """Save `count` synthetic patients, spread over the past year.

    With a `reviewer`, a run of consecutive episodes makes up a study that this person has opened.
    """
    if not settings.LEXMED_DEMO:
        raise RuntimeError("Only a demo marks its patients as synthetic.")
    rng, catalogue = np.random.default_rng(0), knowledge.catalogue
    cases = without_contradictions(catalogue, draw_patients(knowledge, count, rng).without(_OF_LATER_VISITS))
    for physician in physicians:
        set_standing_release(physician, for_review=True, for_learning=False, also_existing=False)
    newest = timezone.now() - timedelta(days=2)
    after_study = count - _STILL_OPEN + 1
    first_studied, study = max(after_study - round(_STUDIED * count), 0), None
    for index in range(count):
        if reviewer and index == first_studied:
            study = begin_study(knowledge, reviewer, physicians)
        typed = _as_typed(cases.readings(catalogue, index), rng)
        truth = catalogue.outcome_names[int(cases.outcomes[index].argmax())]
        left = count - 1 - index
        start = newest - HISTORY * left / count - timedelta(minutes=int(rng.integers(600)))
        story = _Story(knowledge, rng, physicians[left % len(physicians)], truth)
        last = story.examine(Identity(f"Synthetic {index + 1:03}"), typed, start, in_steps=left < 3)
        story.decide(last)
        if left >= _STILL_OPEN:
            story.follow_up(last)
        story.discharge(last)
        if rng.random() < 0.08:
            release_episode(story.physician, last.episode, for_review=False, for_learning=False)
        if study and index == after_study - 1:
            finish_study(study, physicians)
        if progress:
            progress((index + 1) / count)


def _as_typed(readings: Mapping[str, Reading], rng: np.random.Generator) -> dict[str, str]:
    """Return a drawn patient's findings as a physician would enter them. Some are left out, and nobody is pregnant."""
    typed = {
        name: reading.value if isinstance(reading.value, str) else plain(reading.value)
        for name, reading in readings.items()
        if name in _ALWAYS_EXAMINED or rng.random() < 0.7
    }
    typed.pop("pregnant", None)
    if typed.get("sex") == "female":
        typed["pregnant"] = "no"
    return typed


@dataclass(frozen=True)
class _Story:
    """What one synthetic patient's physician does. `truth` is the outcome that was drawn for the patient."""

    knowledge: Knowledge
    rng: np.random.Generator
    physician: User
    truth: str

    @property
    def _appendicitis(self) -> bool:
        return self.truth in self.knowledge.catalogue.groups[self.knowledge.catalogue.target]

    def examine(self, identity: Identity, typed: dict[str, str], start: datetime, *, in_steps: bool) -> Examination:
        if not in_steps and self.rng.random() < 0.8:
            return self._save(identity, typed, start)
        late = self.knowledge.catalogue.with_parts(_LATE)
        results = {name: text for name, text in typed.items() if name in late}
        first = self._save(identity, {n: text for n, text in typed.items() if n not in late}, start, last=not results)
        ready_at = start + timedelta(minutes=int(self.rng.integers(40, 150)))
        return self._save(AddedResults(first), results, ready_at) if results else first

    def _save(self, target: Target, typed: dict[str, str], moment: datetime, *, last: bool = True) -> Examination:
        hunch = 1 / (1 + np.exp(-self.rng.normal(0.9 if self._appendicitis else -0.9, 1.2)))
        estimate = round(float(hunch) * 20) / 20 if self.rng.random() < 0.8 else None
        decision = ""
        if is_blinded(self.physician) and last:
            estimate = round(float(hunch) * 20) / 20
            wanted = Disposition.HOME if hunch < 0.25 else Disposition.STAY if hunch < 0.7 else Disposition.OPERATE
            decision = self.knowledge.catalogue.actions_in([wanted])[0].name
        elif is_blinded(self.physician):
            estimate = None
        submission = Submission(str(uuid4()), typed, examined_at=moment, estimate=estimate, decision=decision)
        return save_examination(self.physician, target, submission, self.knowledge)

    def decide(self, examination: Examination) -> None:
        action, chance = examination.recommendation, self.rng.random()
        if chance < 0.04:
            action = (Disposition.ANTIBIOTICS, Disposition.TRANSFER, Disposition.LEFT)[self.rng.integers(3)]
        elif examination.estimate is not None and (chance < 0.3 or not action):
            wanted = Disposition.OPERATE if examination.estimate >= 0.5 else Disposition.HOME
            action = self.knowledge.catalogue.actions_in([wanted])[0].name
        record_action(self.physician, examination, str(action))

    def discharge(self, examination: Examination) -> None:
        """Take the patient off the board, which is to show only the patients of `shift.draw_shift`."""
        if care := Care.objects.filter(episode=examination.episode_id).select_related("episode").first():
            kind = Departure.Kind.OPERATED if care.episode.operated else Departure.Kind.DISCHARGED
            record_departure(self.physician, care.episode, kind)

    def follow_up(self, examination: Examination) -> None:
        episode, chance = examination.episode, self.rng.random()
        episode.refresh_from_db()
        if episode.operated:
            result = Result(Status.CONFIRMED, self.truth, Basis.HISTOLOGY)
        elif chance < 0.1:
            result = Result(Status.LOST)
        elif chance < 0.25:
            groups = (name for name, members in self.knowledge.catalogue.groups.items() if self.truth in members)
            result = Result(Status.CONFIRMED, next(groups, self.truth), Basis.IMAGING)
        else:
            result = Result(Status.CONFIRMED, self.truth, Basis.FOLLOW_UP)
        record_outcome(self.physician, episode, result)
