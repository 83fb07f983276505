"""An admin at work on one draft, through the pages."""

import re
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from knowledge.changes import rule_edits
from knowledge.editing import drafts
from knowledge.editing.forms.field_merge import initial_values
from knowledge.editing.models import Draft
from knowledge.engine import Is

REBOUND, INFLAMED = Is("Losl2", "yes"), Is("Bef4", "inflamed")
RARE_REBOUND = {"finding": "Losl2", "outcomes": ["inflamed"], "states": ["yes"], "how_often": "rarely"}


def words(response):
    return " ".join(unescape(re.sub("<[^>]*>", "", response.content.decode())).split())


def saved_untouched(form_class, base, *parts):
    shown = form_class(None, base, 1, *parts)
    form = form_class(QueryDict(urlencode(initial_values(shown) | {"revision": 1}, doseq=True)), base, 1, *parts)
    assert form.is_valid(), form.errors
    return form.changed_base()


def key_of(base, event, given, origin):
    rules = rule_edits.keyed(base.rules).items()
    return next(key for key, rule in rules if (rule.event, rule.given, rule.origin) == (event, given, origin))


class FormValues(HTMLParser):
    """What a browser would send from the page if nothing were touched."""

    def __init__(self, response):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(response.content.decode().partition("<main")[2])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            self.values.setdefault(given["name"], []).append(given.get("value", "on" if "checked" in given else ""))
        elif tag in ("select", "textarea"):
            self._open, self._first = (tag, given["name"]), True
        elif tag == "option" and self._first:
            self.values.setdefault(self._open[1], []).append(given["value"])
            self._first = False
        elif tag == "option" and "selected" in given:
            self.values[self._open[1]][-1] = given["value"]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n")]


class Desk:
    def __init__(self, client, run_jobs, number=None):
        self.client, self.run_jobs = client, run_jobs
        if number is None:
            client.post(reverse("editing:home"), {"title": f"Work {Draft.objects.count()}"})
        self.number = number or Draft.objects.latest("pk").pk

    @property
    def draft(self):
        return Draft.objects.get(pk=self.number)

    @property
    def base(self):
        return drafts.base_of(self.draft)

    def url(self, name, query=""):
        return f"{reverse(f'editing:{name}', args=[self.number])}?{query}"

    def browse(self, name, **query):
        return self.client.get(reverse(f"editing:{name}", args=["drafts", self.number]), query)

    def open(self, name, query=""):
        return FormValues(self.client.get(self.url(name, query))).values

    def submit(self, name, query="", /, **typed):
        return self.client.post(self.url(name, query), self.open(name, query) | typed)

    def save(self, name, query="", /, **typed):
        response = self.submit(name, query, **typed)
        assert response.status_code == 302, response.context["form"].errors

    def press(self, name, **data):
        return self.client.post(self.url(name), {"revision": self.draft.revision, **data}, follow=True)

    def add_rule(self, **typed):
        self.save("rule_form", f"finding={typed['finding']}", **typed)

    def set_prior(self, *shares):
        names = ("share-inflamed", "share-perforated", "share-negative", "share-other")
        self.save("prior_form", **dict(zip(names, shares, strict=True)))

    def set_cost(self, cost):
        self.save("costs_form", "name=standard", **{"cost-operation-negative": cost})

    def review(self):
        self.run_jobs()
        return self.client.get(self.url("draft"))

    def broken(self):
        return [breach.check.name for breach in self.review().context["broken"]]

    def fitted_model(self):
        self.run_jobs()
        return drafts.knowledge_of(self.draft).model

    def publish(self):
        self.run_jobs()
        self.save("draft", reason="Audit of 2030", override_reason="Agreed in the department")
        self.run_jobs()
        assert self.draft.published_as_id, self.draft.publish_job.error
