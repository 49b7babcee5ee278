"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def page_of(file, scheme="light"):
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert program, "Chromium is missing: install your system's chromium package"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(color_scheme=scheme, viewport={"width": 1150, "height": 900})
        page.troubles = []
        page.on(
            "request",
            lambda request: request.url == file.as_uri() or page.troubles.append(request.url),
        )
        page.on("console", lambda message: page.troubles.append(message.text))
        page.on("pageerror", lambda error: page.troubles.append(str(error)))
        page.goto(file.as_uri())
        yield page
        browser.close()
