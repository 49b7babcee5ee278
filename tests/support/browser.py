"""Chromium, driven by Playwright. Run as a program, this installs one if there is none."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


def _on_path():
    """With none, Playwright takes its own copy, and fails the test if it has none either."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _install():
    """Debian's package needs only the system's mirror, and root. Playwright's needs neither."""
    is_debian = sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian"
    if is_debian and os.geteuid() == 0:
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True, env=env)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


@contextmanager
def new_page(scheme="light", width=1150, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=_on_path())
        yield browser.new_page(color_scheme=scheme, viewport={"width": width, "height": height})
        browser.close()


@contextmanager
def page_of(file, scheme="light", width=1150):
    with new_page(scheme, width) as page:
        page.troubles = []
        page.on(
            "request",
            lambda request: (
                request.url.startswith(file.as_uri()) or page.troubles.append(request.url)
            ),
        )
        page.on("console", lambda message: page.troubles.append(message.text))
        page.on("pageerror", lambda error: page.troubles.append(str(error)))
        page.goto(file.as_uri())
        yield page


if __name__ == "__main__" and not _on_path():
    _install()
