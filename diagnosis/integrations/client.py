"""Every request to a record system: to listed origins only, within one allowance of time and size."""

import json
import time
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode, urljoin

import requests
import urllib3
from django.conf import settings
from django.utils.translation import gettext as _

from diagnosis.api.limits import MAX_RECORD_BYTES, MAX_RECORD_VALUES, values_in
from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.resources import MAX_ENTRIES, MEDIA_TYPE, Bundle, Resource, parse
from diagnosis.integrations.systems import RecordSystem, origin_of

SECONDS = 20
MAX_REDIRECTS = 3
MAX_PAGES = 100
PAGE_SIZE = 200


class Unavailable(Problem):
    def __init__(self, reason: str, remote_status: int | None = None) -> None:
        super().__init__(502, reason)
        self.remote_status = remote_status
        """The record system's status, if it refused."""


def system_at(fhir_url: str) -> RecordSystem | None:
    return next((system for system in settings.RECORD_SYSTEMS if system.base == fhir_url.rstrip("/")), None)


def require_listed(url: str, origins: Collection[str]) -> None:
    if origin_of(url) not in origins:
        raise Unavailable(_("The record system pointed to a server that is not listed for it."))


class Remote:
    """Makes requests to the given origins. All requests of one instance share a deadline and a limit of size."""

    def __init__(self, origins: Collection[str], authorization: str = "", seconds: float | None = None) -> None:
        self._origins = origins
        self._authorization = authorization
        self._deadline = time.monotonic() + (seconds or SECONDS)
        self._bytes_left, self._values_left = MAX_RECORD_BYTES, MAX_RECORD_VALUES
        # One session keeps the connection open, which saves a TLS handshake for each page of a search.
        self._session = requests.Session()
        self._options: dict[str, dict[str, Any]] = {}
        """By origin, the proxy and the certificates that the environment names. Looking them up is slow."""

    def ask(self, url: str, form: Mapping[str, str] | None = None, accept: str = "application/json") -> dict[str, Any]:
        """Return the JSON object at a URL, or raise Unavailable. A form is posted, and follows no redirect, since it
        holds secrets.
        """
        try:
            for _hop in range(MAX_REDIRECTS + 1):
                require_listed(url, self._origins)
                with self._send(url, form, accept) as response:
                    if response.is_redirect and form is None:
                        url = urljoin(url, response.headers["Location"])
                        continue
                    if response.status_code != 200:
                        problem = _("The record system answered with status %(status)d.")
                        raise Unavailable(problem % {"status": response.status_code}, response.status_code)
                    answer = json.loads(self._read(response))
                    if isinstance(answer, dict):
                        return answer
                    break
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise Unavailable(_("The record system could not be reached, or took too long.")) from None
        except Unavailable:
            raise
        except (ValueError, RecursionError):
            pass
        raise unreadable()

    def _send(self, url: str, form: Mapping[str, str] | None, accept: str) -> requests.Response:
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "Cache-Control": "no-cache"}
        if self._authorization:
            headers["Authorization"] = self._authorization
        request = requests.Request("GET" if form is None else "POST", url, headers, data=form).prepare()
        origin = origin_of(url)
        if origin not in self._options:
            self._options[origin] = {**self._session.merge_environment_settings(url, {}, True, None, None)}
        # `Session.send` would read the whole body of a redirect, outside the allowance, even without following it.
        return self._session.get_adapter(url).send(request, timeout=self._seconds_left(), **self._options[origin])

    def _read(self, response: requests.Response) -> bytes:
        """Return the body. It is read as it arrives, so that a slow sender cannot outlast the deadline."""
        body = bytearray()
        while chunk := response.raw.read1(65536, decode_content=True):
            self._seconds_left()
            self._bytes_left -= len(chunk)
            self._values_left -= values_in(chunk)
            if min(self._bytes_left, self._values_left) < 0:
                raise _too_large()
            body += chunk
        return bytes(body)

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise requests.Timeout
        return left


def unreadable() -> Unavailable:
    return Unavailable(_("The record system's answer cannot be read."))


def _too_large() -> Unavailable:
    return Unavailable(_("The record is too large to be read."))


class DistinctEntries:
    """Collects the entries of Bundles, and keeps the first of those whose resources are equal."""

    def __init__(self) -> None:
        self._entries: dict[str, Resource] = {}

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def listed(self) -> list[Resource]:
        return list(self._entries.values())

    def add(self, entry: Resource) -> None:
        resource = entry["resource"] or {}
        first = self._entries.setdefault(f"{resource.get('resourceType')}/{resource.get('id')}", entry)
        if first["resource"] != entry["resource"]:
            # An id may be missing or used twice. Only then is the content the key, since writing it out is slow.
            self._entries.setdefault(json.dumps(resource, sort_keys=True), entry)


class FhirServer:
    """Reads and searches one FHIR server. The access token goes to that server's origin and nowhere else."""

    def __init__(self, system: RecordSystem, token: str, seconds: float | None = None) -> None:
        self.base = system.base
        self._remote = Remote([origin_of(self.base)], f"Bearer {token}", seconds)
        self._prefix: str | None = None
        """What goes before a patient's id in a search, once an answer has shown it."""

    def read(self, path: str) -> Resource:
        return self._remote.ask(f"{self.base}/{path}", accept=MEDIA_TYPE)

    def search(self, kind: str, patient: str, **parameters: str) -> Resource:
        """Return a patient's resources of one kind.

        Some servers take only the bare id. Others find nothing for it, without a word, and want `Patient/` before it.
        """
        found = self._pages(kind, patient=f"{self._prefix or ''}{patient}", **parameters)
        if self._prefix is not None:
            return found
        if found["entry"]:
            self._prefix = ""
            return found
        try:
            again = self._pages(kind, patient=f"Patient/{patient}", **parameters)
        except Unavailable as refusal:
            if refusal.remote_status is None:
                raise
            self._prefix = ""
            return found
        if any((entry["resource"] or {}).get("resourceType") == kind for entry in again["entry"]):
            self._prefix = "Patient/"
            return again
        return found

    def _pages(self, kind: str, **parameters: str) -> Resource:
        """Return all pages of a search as one Bundle, which keeps the server's `total` and its remarks."""
        url = f"{self.base}/{kind}?{urlencode({**parameters, '_count': PAGE_SIZE})}"
        entries = DistinctEntries()
        total = 0
        for _page in range(MAX_PAGES):
            page = parse(Bundle, self._remote.ask(url, accept=MEDIA_TYPE), kind)
            total = max(total, page.total or 0)
            # If pages shift while they are read, an entry that comes twice must not make up for one that was lost.
            for entry in page.entry:
                entries.add(vars(entry))
            if len(entries) > MAX_ENTRIES:
                break
            following = next((link.url for link in page.link if link.relation == "next"), None)
            if following is None:
                return {"resourceType": "Bundle", "total": total, "entry": entries.listed}
            try:
                url = urljoin(url, following)
            except ValueError:
                raise unreadable() from None
        raise _too_large()
