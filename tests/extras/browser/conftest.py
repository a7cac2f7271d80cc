"""Headless Chromium, which is found through CHROMIUM or on PATH."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from derail.results.report.html import page as render
from derail.results.store import Store

QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
expect.set_options(timeout=30_000)


# Playwright keeps an event loop running, which would break the async tests of other files.
@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on PATH; install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a folder's report. The test fails on any console message, error, or other request."""
    file, noise, requests = tmp_path / "report.html", [], []
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(error.stack))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(folder, **options):
        with Store(folder) as store:
            file.write_text(render(store, **options), encoding="utf-8")
        page.goto(file.as_uri())
        page.wait_for_selector("#findings > *")
        return page

    yield open_report
    page.close()
    assert noise == []
    assert {url.partition("#")[0] for url in requests} <= {file.as_uri()}
