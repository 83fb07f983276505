"""German words are long, and its dates and numbers are written differently."""

from datetime import UTC, datetime
from importlib import import_module

import pytest
from django.urls import reverse
from django.utils import translation

from tests.support.archive import save
from tests.support.browser import PHONE

WIDTH_UNFOLDED = """() => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    return document.documentElement.scrollWidth;
}"""


@pytest.mark.parametrize(
    "namespace", ["accounts", "calculator", "calibration", "cohorts", "editing", "records", "review", "study"]
)
@pytest.mark.usefixtures("few_drawn_patients")
def test_every_page_fits_a_phone_in_german(namespace, open_browser, published, cast, client_of, run_jobs):
    declared = import_module(f"tests.access.{namespace}").declare(cast)
    if namespace == "editing":
        run_jobs()  # A draft shows its graph, checks and preview only once it is fitted.
    pages, widths = {}, {}
    for name, url in declared.items():
        person, path = getattr(cast, min(url.who - {"anonymous"})), reverse(f"{namespace}:{name}", args=url.args)
        response = client_of(person).get(path)
        if response.status_code != 200 or response.streaming or b"<html" not in response.content:
            continue
        if person not in pages:
            pages[person] = open_browser(person, viewport=PHONE, locale="de-DE")
        page = pages[person]
        page.goto(path)
        assert page.get_attribute("html", "lang") == "de", name
        widths[name] = page.evaluate(WIDTH_UNFOLDED)
    assert widths
    assert not {name: width for name, width in widths.items() if width > PHONE["width"]}


@translation.override("en")  # A request leaves its language active in the thread.
def test_a_saved_examination_has_a_german_date_and_the_calculators_costs(published, cast, client_of):
    examination = save(cast.physician, examined_at=datetime(2024, 3, 5, 12, tzinfo=UTC))
    address = reverse("records:examination", args=[examination.pk])
    page = client_of(cast.physician).get(address, headers={"Accept-Language": "de"}).text
    assert "05.03.2024, " in page
    thousands, rest = divmod(round(max(examination.advice["expected_costs"].values())), 1000)
    assert f"{thousands}\u202f{rest:03}" in page
