"""A stand-in record system for the demo: charts, SMART's authorization, FHIR searches and a CDS client.

It signs nobody in, holds only invented patients, and listens on loopback.
"""

import hashlib
import secrets
import time
from collections.abc import Iterable
from io import BytesIO
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4
from wsgiref.types import StartResponse, WSGIEnvironment

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import ec
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse, HttpResponseRedirect, JsonResponse, QueryDict
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.http import urlsafe_base64_encode
from jwt.algorithms import ECAlgorithm

from diagnosis.integrations.fhir.resources import MEDIA_TYPE, Resource
from lexmed.demo.standin.patients import Chart, charts

CLIENT_ID = "lexmed-demo"
PAGE_SIZE = 3
"""A search returns few results at a time, so that every launch has to follow the links to further pages."""


class StandIn:
    def __init__(self, address: str, lexmed: str) -> None:
        self.address, self.lexmed, self.fhir_url = address, lexmed, f"{address}/fhir"
        self._key = ec.generate_private_key(ec.SECP384R1())
        self._codes: dict[str, tuple[str, str]] = {}
        self._tokens: dict[str, str] = {}

    @property
    def listing(self) -> dict[str, str]:
        """The stand-in's entry in the file that LEXMED_RECORD_SYSTEMS names."""
        cds = {"cds_issuer": self.address, "cds_jwks_url": f"{self.address}/jwks"}
        return {"name": "Stand-in", "fhir_url": self.fhir_url, "client_id": CLIENT_ID, **cds}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = WSGIRequest(environ)
        with translation.override(translation.get_language_from_request(request)):
            response = self.answer(request)
        start_response(
            f"{response.status_code} {response.reason_phrase}", [*response.items(), ("Cache-Control", "no-store")]
        )
        return BytesIO(response.content)

    def charts(self) -> dict[str, Chart]:
        return charts(timezone.now().replace(minute=0, second=0))

    def answer(self, request: WSGIRequest) -> HttpResponse:
        match request.path.strip("/").split("/"):
            case [""]:
                return self._page("patients", charts=self.charts())
            case ["chart", key] if key in self.charts():
                launch = urlencode({"iss": self.fhir_url, "launch": key})
                return self._page("chart", chart=self.charts()[key], cards=self._cards(key), launch=launch)
            case ["jwks"]:
                return JsonResponse(
                    {"keys": [{**ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True), "kid": "demo"}]}
                )
            case ["authorize"]:
                return self._authorize(request.GET)
            case ["token"]:
                return self._token(request.POST)
            case ["fhir", ".well-known", "smart-configuration"]:
                return JsonResponse(self.configuration())
            case ["fhir", kind, *_id]:
                return self._fhir(request, kind)
        return HttpResponse(status=404)

    def configuration(self) -> Resource:
        return {
            "authorization_endpoint": f"{self.address}/authorize",
            "token_endpoint": f"{self.address}/token",
            "grant_types_supported": ["authorization_code"],
            "code_challenge_methods_supported": ["S256"],
            "capabilities": ["launch-ehr", "launch-standalone", "client-public", "context-ehr-patient"],
        }

    def signed(self, audience: str, **claims: Any) -> str:
        now = int(time.time())
        usual = {"iss": self.address, "aud": audience, "iat": now, "exp": now + 300, "jti": str(uuid4())}
        return jwt.encode(usual | claims, self._key, "ES384", {"kid": "demo"})

    def grant(self, patient: str) -> Resource:
        self._tokens[token := secrets.token_urlsafe()] = patient
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600, "scope": "patient/*.read"}

    def _page(self, name: str, **context: Any) -> HttpResponse:
        styles = f"{self.lexmed}{settings.STATIC_URL}"
        return HttpResponse(
            render_to_string(f"demo/standin/{name}.html", {**context, "lexmed": self.lexmed, "styles": styles})
        )

    def _cards(self, key: str) -> list[Resource]:
        url = f"{self.lexmed}/cds-services/appendicitis"
        call = {
            "hook": "patient-view",
            "hookInstance": str(uuid4()),
            "context": {"userId": "Practitioner/demo", "patientId": key},
            "fhirServer": self.fhir_url,
            "fhirAuthorization": {**self.grant(key), "subject": CLIENT_ID},
            "prefetch": {"patient": self.charts()[key].patient},
        }
        headers = {"Authorization": f"Bearer {self.signed(url)}", "Accept-Language": translation.get_language()}
        with requests.Session() as session:
            session.trust_env = False  # no proxy stands between two ports of one machine
            response = session.post(url, json=call, headers=headers, timeout=20)
        response.raise_for_status()
        return response.json()["cards"]

    def _authorize(self, query: QueryDict) -> HttpResponse:
        back = f"{self.lexmed}/smart/callback"
        expected = {
            "response_type": "code",
            "client_id": CLIENT_ID,
            "aud": self.fhir_url,
            "code_challenge_method": "S256",
        }
        # The redirect may call this machine either localhost or 127.0.0.1.
        target = str(query.get("redirect_uri"))
        known = target.replace("//localhost:", "//127.0.0.1:") == back.replace("//localhost:", "//127.0.0.1:")
        if not known or any(query.get(name) != value for name, value in expected.items()):
            return JsonResponse({"error": "invalid_request"}, status=400)
        patient = str(query.get("launch"))
        if patient not in self.charts():
            return self._page("patients", charts=self.charts(), choosing=query.urlencode())
        self._codes[code := secrets.token_urlsafe()] = (patient, str(query.get("code_challenge")))
        return HttpResponseRedirect(f"{target}?{urlencode({'code': code, 'state': query.get('state')})}")

    def _token(self, form: QueryDict) -> HttpResponse:
        patient, challenge = self._codes.pop(str(form.get("code")), ("", ""))
        if challenge != urlsafe_base64_encode(hashlib.sha256(str(form.get("code_verifier")).encode()).digest()):
            return JsonResponse({"error": "invalid_grant"}, status=400)
        return JsonResponse({**self.grant(patient), "patient": patient})

    def _fhir(self, request: WSGIRequest, kind: str) -> HttpResponse:
        """A token opens one patient's chart, whatever is asked for."""
        key = self._tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if key is None:
            return HttpResponse(status=401)
        answer = (
            self.charts()[key].patient
            if kind == "Patient"
            else self.search(key, kind, int(request.GET.get("from", "0")), request.GET.dict())
        )
        return JsonResponse(answer, content_type=MEDIA_TYPE)

    def search(self, key: str, kind: str, start: int, query: dict[str, str] | None = None) -> Resource:
        query = query or {}
        found = [each for each in self.charts()[key].resources if each["resourceType"] == kind and _fits(each, query)]
        page: Resource = {"resourceType": "Bundle", "type": "searchset", "total": len(found)}
        if part := found[start : start + PAGE_SIZE]:
            page["entry"] = [{"fullUrl": f"{self.fhir_url}/{kind}/{each['id']}", "resource": each} for each in part]
        if start + PAGE_SIZE < len(found):
            following = urlencode({**query, "patient": key, "from": start + PAGE_SIZE})
            page["link"] = [{"relation": "next", "url": f"{self.fhir_url}/{kind}?{following}"}]
        return page


def _fits(resource: Resource, query: dict[str, str]) -> bool:
    """Return whether the resource matches a FHIR search. Only `code`, `category` and `date=ge…` are understood."""
    for name, concepts in {"code": [resource.get("code", {})], "category": resource.get("category", [])}.items():
        held = {coding["code"] for concept in concepts for coding in concept.get("coding", [])}
        if name in query and held.isdisjoint(query[name].split(",")):
            return False
    when = resource.get("effectiveDateTime") or resource.get("period", {}).get("start", "")
    return str(when) >= query.get("date", "").removeprefix("ge")
