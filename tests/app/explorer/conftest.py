import os
import shutil

import numpy as np
import pytest
from fixtures.browsing import leave
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

DESKTOP = {"width": 1280, "height": 720}
PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
# Notes what the canvas is asked to write, and the links that are copied.
WATCHING = """
    const pen = CanvasRenderingContext2D.prototype, { clearRect, strokeText } = pen;
    pen.clearRect = function (...all) { window.labels = []; clearRect.apply(this, all); };
    pen.strokeText = function (text, x, y) {
        labels.push({ text, x, y, width: this.measureText(text).width, bold: /^(bold|[67]00)/.test(this.font) });
        strokeText.call(this, text, x, y);
    };
    if (navigator.clipboard) navigator.clipboard.writeText = async (text) => { window.copied = text; };
"""


@pytest.fixture(scope="package", params=os.environ.get("BROWSERS", "chromium").split())
def browser(request):
    name = request.param
    if not (program := os.environ.get(name.upper()) or next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(
            f"{name} is not on the PATH, so the explorer is not tested in it."
        )
    with sync_playwright() as playwright:
        if name == "chromium":
            yield playwright.chromium.launch(executable_path=program)
        else:
            # This channel drives an ordinary Firefox, and not Playwright's own build.
            stillness = {"ui.prefersReducedMotion": 1}
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=stillness
            )


class Tab:
    """A page in a context of its own. It notes console errors but for the `refusals`, and requests beyond `home`."""

    def __init__(self, browser, **options):
        if browser.browser_type.name == "chromium":
            options["reduced_motion"] = "reduce"
        self.page = browser.new_context(**options).new_page()
        self.home = None
        self.refusals = ()
        self.faults = []
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog))
        self.page.on("request", self._requested)
        self.page.add_init_script(WATCHING)

    def _logged(self, message):
        is_provoked = any(f"status of {code}" in message.text for code in self.refusals)
        if message.type in ("error", "warning") and not is_provoked:
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.startswith((self.home, "data:", "blob:")):
            self.faults.append(request.url)


@pytest.fixture(scope="package")
def shared_tab(browser):
    """Opening a tab takes longer than most tests do."""
    return Tab(browser)


@pytest.fixture
def visit(browser, shared_tab):
    """Open a page. The test fails on any console error but the `refusals` that it provokes, or a request elsewhere."""
    tabs = {shared_tab}
    shared_tab.faults.clear()

    def visit(server, place="", refusals=(), routes=None, viewport=DESKTOP, **options):
        tab = Tab(browser, **options) if options else shared_tab
        tabs.add(tab)
        leave(tab.page)
        tab.home = f"{server.url}/" if hasattr(server, "url") else str(server.base_url.join("/"))
        tab.refusals = refusals
        if tab.page.viewport_size != viewport:
            tab.page.set_viewport_size(viewport)
        for address, handler in (routes or {}).items():
            tab.page.route(address, handler)
        tab.page.goto(tab.home + place)
        return tab.page

    yield visit
    leave(shared_tab.page)
    for tab in tabs - {shared_tab}:
        tab.page.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture(scope="session")
def scattered(publish, tmp_path_factory):
    """Random vectors, so a word's neighbours lie all over the map."""
    words = ["sea", *(f"word{n}" for n in range(400))]
    folder = tmp_path_factory.mktemp("explorer") / "scattered"
    return publish(folder, words, np.random.default_rng(0).normal(size=(len(words), 8)))
