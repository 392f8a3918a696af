import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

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


@pytest.fixture(scope="module", params=os.environ.get("BROWSERS", "chromium").split())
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


@pytest.fixture
def visit(browser):
    """Open a page. The test fails on any console error but the `refusals` that it provokes, or a request elsewhere."""
    faults, contexts = [], []

    def visit(server, place="", refusals=(), routes=None, **options):
        home = f"{server.url}/" if hasattr(server, "url") else str(server.base_url.join("/"))
        stillness = {"reduced_motion": "reduce"} if browser.browser_type.name == "chromium" else {}
        contexts.append(browser.new_context(**stillness, **options))
        page = contexts[-1].new_page()

        def logged(message):
            if message.type in ("error", "warning") and not any(
                f"status of {code}" in message.text for code in refusals
            ):
                faults.append(message.text)

        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on(
            "request", lambda request: request.url.startswith((home, "data:", "blob:")) or faults.append(request.url)
        )
        page.add_init_script(WATCHING)
        for address, handler in (routes or {}).items():
            page.route(address, handler)
        page.goto(home + place)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def scattered(publish, tmp_path_factory):
    """Random vectors, so a word's neighbours lie all over the map."""
    words = ["sea", *(f"word{n}" for n in range(400))]
    folder = tmp_path_factory.mktemp("explorer") / "scattered"
    return publish(folder, words, np.random.default_rng(0).normal(size=(len(words), 8)))
