"""Markers are planted in all that identifies a patient or a physician, and every page and export is searched."""

import io
import re
from datetime import UTC, date, datetime
from html import unescape
from urllib.parse import urljoin
from zipfile import ZipFile

from django.urls import resolve

from diagnosis.records.course.follow_up import Result, record_action, record_outcome
from diagnosis.records.course.targets import Correction
from diagnosis.records.patients import Identity
from diagnosis.review import urls
from tests.diagnosis.review.test_analyses import REPLAY, with_dear_operation
from tests.support.archive import CLASSIC

MOMENT = datetime(2025, 5, 17, 13, 47, tzinfo=UTC)
TYPED = {**CLASSIC, "age": "23.417", "leukocytes": "14 Tsd./µl"}


def text_of(response):
    if response.content.startswith(b"PK"):
        with ZipFile(io.BytesIO(response.content)) as book:
            return " ".join(book.read(name).decode() for name in book.namelist())
    return unescape(response.text)


def test_no_page_or_export_identifies_anyone(treat, reviewer, published, cast, run_jobs):
    doctor = cast.colleague
    doctor.name = "Zzdoctor"
    doctor.save()
    identity = Identity("Zzpseudonym", "Zzname", date(2002, 1, 23), "Zznumber")
    first = treat(TYPED, by=doctor, target=identity, examined_at=MOMENT, estimate=0.8)
    case = treat({**TYPED, "nausea": "yes"}, by=doctor, target=Correction(first, "Zzcorrection"), estimate=0.8)
    record_action(doctor, case, "antibiotics", "Zzreason")
    record_outcome(doctor, case.episode, Result("confirmed", "other", "imaging", "Zzdiagnosis"))
    other = treat(outcome="inflamed", estimate=0.4)
    hidden = treat({**CLASSIC, "crp": "613.7"}, released=False)
    with_dear_operation(published)
    markers = [
        *("Zz", "colleague", "2002", "23.417", "23,417", "23 years", "Tsd", "613.7", hidden.code),
        *("05-17", "17.05", "May 17", "17 May", "13:47"),
        *map(str, (first.pk, case.pk, case.episode_id, case.episode.patient_id)),
    ]

    waiting = ["/review/", f"/review/compare/?case={case.code}&case={other.code}"]
    waiting.append(reviewer.post("/review/replay/", REPLAY).url)
    waiting.append(reviewer.post("/review/evaluation/", {"repeats": 1}).url)
    visited, names = set(), set()
    while waiting:
        if (path := waiting.pop()) in visited:
            continue
        visited.add(path)
        names.add(resolve(path.partition("?")[0]).url_name)
        for _before_and_after_the_work in range(2):
            response = reviewer.get(path)
            assert response.status_code in (200, 204, 302), path
            # Random tokens and the time of asking could match a short marker by chance.
            text = re.sub(
                r'name="(?:csrfmiddlewaretoken|record-stamp)" value="[\w:-]+"|20[2-9]\d-(?<!2025-)\d\d-\d\d \d\d:\d\d',
                "",
                text_of(response),
            )
            found = [m for m in markers if m in (text if len(m) > 30 else re.sub(r"[0-9a-f-]{36}", "", text))]
            assert not found, path
            links = [*re.findall(r'(?:href|hx-get)="([^"]+)"', text), response.get("Location", "/")]
            waiting += [
                link
                for link in (urljoin(path, link).partition("#")[0] for link in links)
                if link.startswith("/review/")
            ]
            if response.status_code == 302:
                break
            run_jobs()
    assert names == {pattern.name for pattern in urls.urlpatterns} - {"comments"}  # the physicians' page
