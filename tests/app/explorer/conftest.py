import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

# What the canvas was last asked to write, as rectangles.
LABELS = """
    const pen = CanvasRenderingContext2D.prototype, { clearRect, strokeText } = pen;
    pen.clearRect = function (...all) { window.labels = []; clearRect.apply(this, all); };
    pen.strokeText = function (text, x, y) {
        labels.push({ text, x, y, width: this.measureText(text).width, bold: /^(bold|[67]00)/.test(this.font) });
        strokeText.call(this, text, x, y);
    };
"""


@pytest.fixture(scope="module")
def browser():
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(
            "Chromium is not on the PATH, so the explorer is not tested."
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a page. The test fails on any console error but the `refusals` that it provokes, or a request elsewhere."""
    faults, contexts = [], []

    def visit(client, place="", refusals=(), **options):
        home = str(client.base_url.join("/"))
        contexts.append(
            browser.new_context(reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"], **options)
        )
        page = contexts[-1].new_page()

        def logged(message):
            if message.type in ("error", "warning") and not any(
                f"status of {code}" in message.text for code in refusals
            ):
                faults.append(message.text)

        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.add_init_script(LABELS)
        page.goto(home + place)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
