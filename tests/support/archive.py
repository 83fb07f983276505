"""Patients for tests, and forms sent as a browser would send them."""

import json
from dataclasses import replace
from datetime import timedelta
from html.parser import HTMLParser
from urllib.parse import urlencode
from uuid import uuid4

from django.utils import timezone

from diagnosis.records.course.examinations import Submission, save_examination
from diagnosis.records.course.follow_up import Result, record_outcome
from diagnosis.records.models import Examination
from diagnosis.records.patients import Identity
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings

CLASSIC = {
    "age": "23",
    "sex": "male",
    "pain_rlq": "yes",
    "migration": "yes",
    "guarding": "local",
    "rebound": "yes",
    "tapping": "yes",
    "temperature": "37,9",
    "leukocytes": "14000",
    "ultrasound": "yes",
}
MILD = {"age": "25", "sex": "male", "pain_rlq": "no", "guarding": "none", "rebound": "no", "leukocytes": "6.5"}


def save(author, target=None, typed=CLASSIC, **details):
    submission = Submission(**{"key": str(uuid4()), "typed": typed, **details})
    return save_examination(author, target or Identity(), submission, versions.live())


def ago(hours):
    return timezone.now() - timedelta(hours=hours)


def now(examination):
    return Examination.objects.get(pk=examination.pk).present


def advised(typed):
    """What the calculator says to these findings, to compare with `advice_in`."""
    advice = advise(versions.live(), read_findings(versions.live().catalogue, typed))
    return advice.recommendation or "", advice.next_test or "", advice.appendicitis and round(advice.appendicitis, 9)


def advice_in(examination):
    figure = examination.appendicitis
    return examination.recommendation, examination.next_test, figure and round(figure, 9)


def confirm(author, examination, outcome="inflamed", basis="histology", diagnosis=""):
    record_outcome(author, examination.episode, Result("confirmed", outcome, basis, diagnosis))


def publish_again(**changes):
    """The live model as a new version, with changes to its base that need no new fit."""
    live = versions.live()
    knowledge = Knowledge(replace(live.base, **changes), live.model, live.resamples)
    versions.publish(knowledge, after=int(live.version), by=None, reason="", shipped_fingerprint="")
    return versions.live()


class Form(HTMLParser):
    """The form on a page that carries a stamp, with the values that it would send."""

    def __init__(self, client, response):
        super().__init__()
        assert response.status_code == 200, response
        self.client, self.page = client, response.text
        self._address = response.request["PATH_INFO"]
        self._forms, self._textarea = [], None
        self.feed(response.text)
        self.action, self.values = next(form for form in self._forms if "record-stamp" in form[1])

    @classmethod
    def at(cls, client, address):
        return cls(client, client.get(address, follow=True))

    @property
    def opened_with(self):
        return json.loads(self.values["record-opened_with"])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._forms.append((given.get("action") or self._address, {}))
        elif tag == "input" and (given.get("type") not in ("radio", "checkbox") or "checked" in given):
            self._forms[-1][1][given["name"]] = given.get("value", "")
        self._textarea = given.get("name") if tag == "textarea" else None

    def handle_data(self, data):
        if self._textarea:
            self._forms[-1][1][self._textarea], self._textarea = data.strip(), None

    def send(self, changes=None, *, to=None, **options):
        body = urlencode({**self.values, **(changes or {})})
        return self.client.post(to or self.action, body, "application/x-www-form-urlencoded", **options)

    def sent_back(self, changes=None, **options):
        return Form(self.client, self.send(changes, **options))
