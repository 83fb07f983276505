"""A program that calls the API."""

import json
from uuid import uuid4

from django.test import Client

from diagnosis.api import tokens

# A client's own handler would load the middleware, and scan the static files, again for each test.
_HANDLER = Client(enforce_csrf_checks=True).handler


class Caller:
    def __init__(self, user=None, **environ):
        self.secret = tokens.issue(user, "test", 7) if user else None
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"} if user else {}, **environ)
        self.client.handler = _HANDLER

    def get(self, path, headers=None, **query):
        return self.client.get(f"/api/v1/{path}", query, headers=headers)

    def post(self, path, body, content_type="application/json", **headers):
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.client.generic("POST", f"/api/v1/{path}", content, content_type, headers=headers)

    def save(self, body, key=None):
        return self.post("examinations", body, **{"Idempotency-Key": key or str(uuid4())})


def answer(response, status=200):
    assert response.status_code == status, response.text
    return json.loads(response.content)
