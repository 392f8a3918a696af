"""Times one job of embedding.py in a process of its own, and prints the seconds as JSON.

Usage: model2vec FOLDER TEXTS.json, wordkin MODEL TEXTS.json [WEIGHTING], or store MODEL STORE.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

job, model, file, *weighting = sys.argv[1:]


def timed(work: Callable[..., object], *given: object) -> float:
    began = time.perf_counter()
    work(*given)
    return time.perf_counter() - began


def loaded() -> Callable[..., object]:
    if job == "model2vec":
        import model2vec

        return model2vec.StaticModel.from_pretrained(model).encode
    import wordkin

    return wordkin.load(model).embed


if job == "store":
    import wordkin

    with wordkin.open_store(file) as store:
        seconds = {"seconds": timed(store.create("texts", wordkin.load(model), wait=False).catch_up)}
else:
    given, embed = (json.loads(Path(file).read_text()), *weighting), loaded()
    seconds = {"first call": timed(embed, *given), "warm": timed(embed, *given), "new words": timed(loaded(), *given)}
print(json.dumps(seconds))
