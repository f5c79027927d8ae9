"""Headless Chromium for tests, with a record of all that a page complains of or asks for."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# The headless shell has the same engine, and no window around the page to draw.
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))), None
)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 700}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", "--disable-sync"]
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def offline_page(browser, file, fragment="", **options):
    """The file in a new tab. On leaving, it must have shown no complaint or dialog and asked for nothing."""
    page = browser.new_page(**options)
    page.set_default_timeout(120_000)
    trouble = []
    page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))
    try:
        page.goto(file.as_uri() + fragment)
        yield page
    finally:
        page.close()
        assert not trouble, trouble
