"""Take the README's picture: `python -m tests.screenshot`."""

import shutil
import tempfile
from contextlib import closing

from playwright.sync_api import sync_playwright

from tests.support.browser import next_page
from tests.support.processes import ROOT, Installation

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Installation(folder, LEXMED_HOSTS="")) as site:
        port = site.start_web(["lexmed", "serve"]).port
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 770})
            page.goto(f"http://127.0.0.1:{port}/")
            with next_page(page):
                page.get_by_role("button", name="Undecided").click()
            page.screenshot(path=ROOT / "docs/calculator.png", animations="disabled")
