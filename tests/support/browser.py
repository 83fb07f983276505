"""Chromium on a live server."""

import os
import shutil
from pathlib import Path

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test.testcases import QuietWSGIRequestHandler

AXE = Path(__file__).parent.parent / "vendor" / "axe" / "axe.min.js"
PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1366, "height": 900}
PATIENCE = 120_000
"""In milliseconds. The server shares its processor with other tests, so a page can take many times as long as usual."""


@pytest.fixture(scope="session")
def chromium():
    # The headless shell is the same engine without the window around it, and takes half the time.
    names = [os.environ.get("CHROMIUM", "chromium-headless-shell"), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture(scope="session", autouse=True)
def _served_as_in_use():
    """The live server answers without delay, and leaves static files to WhiteNoise, which lets browsers cache them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QuietWSGIRequestHandler, "disable_nagle_algorithm", True)
        patch.setattr(StaticFilesHandler, "_should_handle", lambda self, path: False)
        yield


@pytest.fixture
def open_browser(chromium, live_server, transactional_db, client_of):
    """Open a page in a browser profile of its own. A script error or a breach of the CSP fails the test."""
    contexts, faults = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    def open_page(user=None, **options):
        context = chromium.new_context(**{"base_url": live_server.url, "viewport": DESKTOP, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("page", watch)
        if user is not None:
            cookies = client_of(user).cookies.values()
            context.add_cookies([{"name": c.key, "value": c.value, "url": live_server.url} for c in cookies])
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def next_page(page):
    """Wait for the next document.

    Playwright's `expect_navigation` would also be content with `history.replaceState`, which the calculator calls as
    it opens, and the test would then go on with the page that is being left.
    """
    return page.expect_event("load")


def check_page(page):
    """No axe violation, and nothing sticking out sideways on a phone."""
    page.evaluate(AXE.read_text(encoding="utf-8"))
    # Without `preload`, axe would fetch the style sheets again, which the CSP forbids.
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']}).then((all) => all.violations)")
    assert not [(v["id"], [node["html"][:160] for node in v["nodes"][:3]]) for v in found], page.url
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
    page.set_viewport_size(before)
