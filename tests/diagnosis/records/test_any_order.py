"""Saves, late results, backdating, corrections, withdrawals and stale forms in any order, against a simple model."""

import os
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from itertools import count
from random import Random

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from diagnosis.records.models import Episode, Examination
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from tests.diagnosis.api.calling import answer
from tests.diagnosis.records.episode_model import SCANS, Entry, Record
from tests.support.archive import Form

NOW, STEPS = 41, 40
SEEDS = range(int(os.environ.get("LEXMED_EPISODES", "5")))
"""`LEXMED_EPISODES=200` searches for longer."""
KINDS = {"re_examine": 4, "add_results": 4, "correct": 3, "new_episode": 1}
SCAN_RESULTS = {"ultrasound": ["yes", "no"], "ct": ["normal", "uncomplicated"], "mri": ["normal", "uncomplicated"]}
VALUES = {
    "sex": ["male", "female"],
    "pain_hours": range(1, 60),
    "crp": [4, 60, None],
    **{name: ["yes", "no", None] for name in ("migration", "immunosuppressed", "rebound")},
}
ALWAYS_IN_VIEW = ("sex", "migration", "immunosuppressed", "rebound")


def plain(text):
    with suppress(ValueError):
        return float(text.split()[0])
    return text


class AnyOrder:
    """Takes each step in the product and in the model. Hypothesis would seldom draw a form that goes stale."""

    def __init__(self, client, caller, knowledge, seed):
        self.client, self.caller, self.knowledge, self.random = client, caller, knowledge, Random(seed)
        self.record, self.numbers, self.forms, self.given = Record(), count(1), [], {}
        self.zero = (timezone.localtime() - timedelta(hours=NOW)).replace(second=0, microsecond=0)
        stated = {"sex": "female", "migration": "yes", "pain_hours": 6, "leukocytes": 12, "neutrophils": 80}
        saved = answer(self.caller.save({"findings": stated, "examined_at": self.zero.isoformat()}), 201)
        self.patient = saved["patient_id"]
        self.record.entries.append(Entry(saved["id"], saved["episode_id"], False, 0, next(self.numbers), stated))

    def step(self):
        steps = {self.through_the_api: 6, self.open_a_form: 5, self.withdraw: 1, self.correct_a_time: 1}
        steps[self.save_a_form] = 3 * len(self.forms)
        self.random.choices(list(steps), list(steps.values()))[0]()

    def through_the_api(self):
        kind, source = self.kind(), self.pick()
        stated, hours = self.statement(kind, source), self.possible(kind, source)
        place = {"re_examine": "episode_id", "add_results": "adds_to", "correct": "corrects"}.get(kind, "patient_id")
        body = {place: self.key(kind, source), "findings": stated} | ({"reason": "typo"} if kind == "correct" else {})
        response = self.caller.save(body | ({} if hours is None else {"examined_at": self.time(hours).isoformat()}))
        if source.withdrawn and kind in ("add_results", "correct"):
            assert "withdrawn" in answer(response, 422)["detail"]
        else:
            self.note(kind, source, stated, hours, answer(response, 201)["id"])

    def open_a_form(self):
        kind, source = self.kind(), self.pick()
        self.forms.append(
            (kind, source, Form.at(self.client, reverse(f"records:{kind}", args=[self.key(kind, source)])))
        )

    def save_a_form(self):
        kind, source, form = self.forms.pop(self.random.randrange(len(self.forms)))
        stated, hours = self.statement(kind, source), self.possible(kind, source)
        # Only a field that holds something can be emptied.
        stated = {name: value for name, value in stated.items() if value is not None or form.values.get(name)}
        if kind == "correct" and len((source.stated | stated).keys() & SCANS) > 1 + [
            stated.get(n, 0) for n in SCANS
        ].count(None):
            return
        typed = {name: "" if value is None else str(value) for name, value in stated.items()}
        typed |= {"record-touched": " ".join(stated), "record-reason": "typo", "neutrophils-unit": "%"}
        response = form.send(typed | ({} if hours is None else {"record-examined_at": f"{self.time(hours):%FT%H:%M}"}))
        if source.withdrawn and kind in ("add_results", "correct"):
            assert "has been withdrawn" in response.text
            return
        if response.status_code == 200:
            assert "your advice did not include" in response.text or "A newer entry was saved" in response.text
            form = Form(self.client, response)
            stated = {name: value for name, value in stated.items() if value is not None or name in form.opened_with}
            response = form.send()
        assert response.status_code == 302
        entry = self.note(kind, source, stated, hours, response.url.split("/")[-2])
        # Nothing that was left alone is saved otherwise than the physician last saw it.
        for name in set(ALWAYS_IN_VIEW) - typed.keys():
            assert self.record.findings(entry).get(name, "") == form.values[name]

    def withdraw(self):
        entry = self.pick()
        assert (
            self.client.post(reverse("records:withdraw", args=[entry.id]), {"reason": "wrong patient"}).status_code
            == 302
        )
        entry.withdrawn = True

    def correct_a_time(self):
        entry, hours = self.pick(), self.random.randrange(NOW)
        body = {"corrects": entry.id, "reason": "time", "findings": {}, "examined_at": self.time(hours).isoformat()}
        response = self.caller.save(body)
        if response.status_code == 201:
            entry.id, entry.time = answer(response, 201)["id"], hours
        else:
            assert (
                entry.withdrawn or not self.record.findings(entry) or "examined_at" in answer(response, 422)["errors"]
            )

    def every_moment_is_the_models_and_no_advice_is_rewritten(self):
        rows = {str(row.pk): row for row in Examination.objects.select_related("amendment")}
        for key, row in rows.items():
            assert self.given.setdefault(key, (row.findings, row.advice)) == (row.findings, row.advice)
        for entry in self.record.course():
            findings = {name: plain(text) for name, text in rows[entry.id].present.findings.items()}
            assert findings == self.record.findings(entry)
        for episode in Episode.objects.all():
            course = self.record.course(str(episode.pk))
            assert str(episode.latest_id or "") == (course[-1].id if course else "")
            if course:
                typed = {name: str(value) for name, value in self.record.findings(course[-1]).items()}
                advice = advise(self.knowledge, read_findings(self.knowledge.catalogue, typed))
                assert episode.latest_recommendation == (advice.recommendation or "")

    def kind(self):
        return self.random.choices(list(KINDS), list(KINDS.values()))[0]

    def pick(self):
        return self.random.choice(self.record.entries)

    def key(self, kind, source):
        return {"re_examine": source.episode, "new_episode": self.patient}.get(kind, source.id)

    def time(self, hours):
        return timezone.localtime(self.zero + timedelta(hours=hours))

    def statement(self, kind, source):
        """It has at most one scan, a new blood count each time, and at least one value."""
        random = self.random
        stated = {name: random.choice(values) for name, values in VALUES.items() if random.random() < 0.25}
        if random.random() < 0.5:
            scan = random.choice(SCANS)
            stated[scan] = random.choice(SCAN_RESULTS[scan])
        if random.random() < 0.3:
            stated["leukocytes"] = 5 + next(self.numbers) / 10
            stated |= random.choice([{}, {"neutrophils": random.randrange(50, 90)}])
        if kind == "correct" and stated.keys() & SCANS:
            stated = dict.fromkeys(source.stated.keys() & SCANS) | stated
        return stated if any(stated.values()) else stated | {"rebound": "yes"}

    def possible(self, kind, source):
        """A time that is not before the examination or the episode that the entry joins. None leaves it open."""
        course, hours = self.record.course(source.episode), self.random.choice([None, self.random.randrange(NOW)])
        if kind == "add_results" and not source.withdrawn:
            course = self.record.visit(source)
        is_early = kind != "new_episode" and course and hours is not None and hours < course[0].time
        return None if kind == "correct" or is_early else hours

    def note(self, kind, source, stated, hours, key):
        number = next(self.numbers)
        if kind == "correct":
            entry, source.id = source, key
        else:
            if hours is None:
                visit = self.record.visit(source) if kind == "add_results" else None
                is_late = visit and visit[-1] is not self.record.course(source.episode)[-1]
                hours = visit[-1].time if is_late else NOW + number / 1e6
            episode = str(Examination.objects.get(pk=key).episode_id) if kind == "new_episode" else source.episode
            entry = Entry(key, episode, kind == "add_results", hours, number)
            self.record.entries.append(entry)
        before = self.record.findings(entry)
        if kind == "correct" and stated.get("sex", before.get("sex")) != before.get("sex"):
            entry.sex_corrected = number
        for name, value in stated.items():
            if value is None and entry.stated.get(name) is not None:
                del entry.stated[name]
            elif value is not None or name in before:
                entry.stated[name] = value
        return entry


@pytest.mark.parametrize("seed", SEEDS)
def test_in_any_order_the_record_is_that_of_a_simple_model(signed_in, physician, published, seed):
    run = AnyOrder(signed_in, physician, published, seed)
    for _ in range(STEPS):
        run.step()
        run.every_moment_is_the_models_and_no_advice_is_rewritten()
    call_command("verify", stdout=StringIO())
