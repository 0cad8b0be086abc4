import csv
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def open_report(browser):
    """Open a folder's report. The test fails if the page raises, complains or fetches anything."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 900})
    context.set_default_timeout(15_000)
    trouble = []

    def open_it(folder):
        url = (folder / "report.html").as_uri()
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url == url or trouble.append(request.url))
        page.goto(url)
        return page

    yield open_it
    context.close()
    assert not trouble


@pytest.fixture
def save(tmp_path):
    """Save a page's decisions by keyboard; gives the file and its rows."""

    def save_them(page):
        with page.expect_download() as download:
            page.keyboard.press("s")
        file = tmp_path / download.value.suggested_filename
        download.value.save_as(file)
        with file.open(encoding="utf-8-sig", newline="") as lines:
            return file, list(csv.DictReader(lines))

    return save_them
