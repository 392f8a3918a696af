"""The explorer's map in headless Chromium, with no GPU: the wait for each layout, and the time of a frame."""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from measuring import WORDKIN, Row, arguments, report, serving

# Zooms in and out again, a step at each frame, and gives the time from each frame to the next.
ZOOMING = """async () => {
    const canvas = document.querySelector("canvas"), times = [];
    for (let step = 0; step <= 240; step++) {
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: step < 120 ? -8 : 8, clientX: 900, clientY: 400 }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def measured(work: Path, words: int) -> Row:
    command = (*WORDKIN, "serve", work / "defaults-wiki17m-100", "--map-words", words, "--no-access-log")
    with (
        tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"],
        serving(*command) as (client, _),
        sync_playwright() as driver,
    ):
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1440, "height": 900}
        )
        began, row = time.perf_counter(), {"words": words}
        page.goto(str(client.base_url))
        for method in ("PCA", "t-SNE"):
            page.get_by_text(f"words · {method}").wait_for(timeout=600_000)
            row[f"seconds to {method}"] = round(time.perf_counter() - began, 1)
        time.sleep(1)
        frames = page.evaluate(ZOOMING)
    return row | {"frames a second": round(1_000 / statistics.mean(frames)), "slowest frame, ms": round(max(frames))}


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py first.").parse_args()
    report("explorer", [measured(given.work, words) for words in (5_000, 10_000)])
