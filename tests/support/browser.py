"""Fixtures that open the HTML pages in Chromium."""

import shutil
from pathlib import Path

import pytest

DESKTOP_WIDTH, PHONE_WIDTH = 1280, 390
_VIEWPORT_HEIGHT = 844


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if executable is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Return a function that opens a file. A console error, a dialog or a request for a resource fails the test."""
    page, errors = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or errors.append(request.url))

    def open_file(name, width=DESKTOP_WIDTH, fragment=""):
        page.set_viewport_size({"width": width, "height": _VIEWPORT_HEIGHT})
        # Without this, a URL that differs only in its fragment would not reload the file.
        page.goto("about:blank")
        page.goto(Path(name).resolve().as_uri() + fragment)
        return page

    yield open_file
    page.close()
    assert errors == []
