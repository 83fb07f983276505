"""A clinician at the pages, reduced to the requests that a browser behind an HTTPS proxy would cause."""

import json
import re
from dataclasses import dataclass
from html import unescape
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from urllib.parse import urlencode

NO_ANSWER = (OSError, HTTPException)


@dataclass
class Response:
    status: int
    text: str
    location: str


class Browser:
    def __init__(self, host, port, session=None):
        self.host, self.port = host, port
        self.cookies = SimpleCookie({"sessionid": session} if session else {})

    def send(self, path, form=None):
        headers = {
            "Host": self.host,
            "Origin": f"https://{self.host}",
            "X-Forwarded-Proto": "https",
            "Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items()),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("GET" if form is None else "POST", path, form and urlencode(form), headers)
            answer = connection.getresponse()
            for cookie in answer.headers.get_all("Set-Cookie", []):
                self.cookies.load(cookie)
            return Response(answer.status, answer.read().decode(), answer.headers.get("Location", ""))
        finally:
            connection.close()

    def status(self, path):
        try:
            return self.send(path).status
        except NO_ANSWER:
            return None

    def advice(self, findings):
        """The knowledge version and P(appendicitis) as the page shows them."""
        response = self.send("/advice/", findings)
        assert response.status == 200, response.status
        html = json.loads(response.text)["html"]
        return int(hidden_fields(html)["shown-version"]), re.search(r'id="appendicitis">([^<]+)', html)[1]

    def filled_form(self, pseudonym, findings):
        """The form for a new patient as it is when Save is pressed, or None if the site is down."""
        page = self.send("/patients/new/")
        return {**hidden_fields(page.text), **findings, "record-pseudonym": pseudonym} if page.status == 200 else None

    def save(self, form):
        """The examination's id if the save is acknowledged."""
        found = re.fullmatch(r"/patients/examinations/(.+)/", self.send("/patients/new/", form).location)
        return found and found[1]


def hidden_fields(html):
    fields = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', html)
    return {name: unescape(value) for name, value in fields}


def signed_in_physicians(installation, count):
    """The session keys of so many new physicians."""
    return installation.python(f"""
import json, secrets
from django.test import Client
from accounts.models import User
clients = [Client() for _ in range({count})]
for client in clients:
    client.force_login(User.objects.create_user(secrets.token_hex(6), is_physician=True))
print(json.dumps([client.session.session_key for client in clients]))
""")
