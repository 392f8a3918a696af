"""The explorer's map in headless Chromium, with no GPU: the wait for each layout, its quality, and a frame's time."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from sklearn.manifold import trustworthiness

import wordkin
from measuring import WORDKIN, Row, arguments, keep_bytecode, report, run, serving

MAPS = ("defaults-wiki17m-100", 5_000), ("glove6b", 5_000), ("defaults-wiki17m-100", 10_000)

# Zooms in and out again, a step at each frame, and gives the time from each frame to the next.
ZOOMING = """async () => {
    const canvas = document.querySelector("canvas"), times = [];
    for (let step = 0; step <= 240; step++) {
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: step < 120 ? -8 : 8, clientX: 900, clientY: 400 }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def trust(folder: Path, points: list[Row]) -> float:
    """Whether the ten nearest words on the map are near by cosine too: 1 at best, and 0.5 by chance."""
    vectors = wordkin.load(folder)[[point["word"] for point in points]]
    places = np.array([(point["x"], point["y"]) for point in points])
    return round(trustworthiness(vectors, places, n_neighbors=10, metric="cosine"), 3)


def measured(folder: Path, words: int) -> Row:
    with (
        tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"],
        serving(*WORDKIN, "serve", folder, "--map-words", words, "--no-access-log") as (client, _),
        sync_playwright() as driver,
    ):
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1440, "height": 900}
        )
        began, row = time.perf_counter(), {"model": folder.name, "words": words}
        page.goto(str(client.base_url))
        for method in ("PCA", "t-SNE"):
            page.get_by_text(f"words · {method}").wait_for(timeout=600_000)
            row[f"seconds to {method}"] = round(time.perf_counter() - began, 1)
        time.sleep(1)
        frames = page.evaluate(ZOOMING)
        row["trustworthiness"] = trust(folder, client.get("/v1/map").json()["points"])
    return row | {"frames a second": round(1_000 / statistics.mean(frames)), "slowest frame, ms": round(max(frames))}


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py and importing.py first.").parse_args()
    keep_bytecode(given.work)
    run(sys.executable, "-c", "import sklearn.manifold")
    report("explorer", [measured(given.work / name, words) for name, words in MAPS])
