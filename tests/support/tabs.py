"""One tab of Chromium or Firefox, behind the few commands that the tests of history and print need.

Playwright drives only its own build of Firefox, so the installed one is driven by Mozilla's Marionette client.
"""

import shutil
from base64 import b64decode
from io import BytesIO

import pytest
from pypdf import PdfReader

from tests.support.browser import next_page
from tests.support.processes import free_port

PAPERS = {"A4": (21.0, 29.7), "Letter": (21.59, 27.94)}


class Tab:
    def value(self, selector):
        return self.run(f"document.querySelector({selector!r}).value")

    def pages(self, paper):
        """The text of each printed page."""
        return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(self.pdf(paper))).pages]


class ChromiumTab(Tab):
    def __init__(self, page):
        self.goto, self.reload, self.back = page.goto, page.reload, page.go_back
        self.run, self.fill = page.evaluate, page.fill
        self.pdf = lambda paper: page.pdf(format=paper)
        self.wait = lambda selector: page.wait_for_selector(selector, state="attached")
        self._page = page

    def follow(self, selector):
        with next_page(self._page):
            self._page.click(selector)


class FirefoxTab(Tab):
    def __init__(self, client, site):
        self._client, self._site = client, site
        self.reload, self.back = client.refresh, client.go_back

    def goto(self, path):
        self._client.navigate(self._site + path)

    def run(self, expression):
        return self._client.execute_script(f"return {expression}", sandbox=None)

    def wait(self, selector):
        return self._client.find_element("css selector", selector)

    def follow(self, selector):
        self.wait(selector).click()

    def fill(self, selector, text):
        field = self.wait(selector)
        field.clear()
        field.send_keys(text)

    def pdf(self, paper):
        page = dict(zip(("width", "height"), PAPERS[paper], strict=True))
        return b64decode(self._client._send_message("WebDriver:Print", {"page": page}, key="value"))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
    if path is None:
        pytest.skip("Firefox is not installed")
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")
    client = Marionette(bin=path, port=free_port(), headless=True, gecko_log=str(folder / "log"), workspace=str(folder))
    try:
        client.start_session()
        client.timeout.implicit = 30
        client.set_window_rect(width=1366, height=900)
        yield client
    finally:
        client.quit(in_app=False, clean=True)
        client.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, live_server, transactional_db):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("open_browser")())
        return
    client = request.getfixturevalue("firefox")
    yield FirefoxTab(client, live_server.url)
    client.delete_all_cookies()
    client.navigate("about:blank")
