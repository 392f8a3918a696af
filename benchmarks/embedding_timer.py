"""Times one job of embedding.py in a process of its own, and prints the seconds as JSON.

Usage: model2vec FOLDER TEXTS.json, wordkin MODEL TEXTS.json, fill MODEL TEXTS.json STORE, or store MODEL STORE.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

job, model, file = sys.argv[1:4]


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


if job == "fill":
    import wordkin

    documents = [{"id": at, "text": text} for at, text in enumerate(json.loads(Path(file).read_text()))]
    with wordkin.open_store(sys.argv[4]) as store:
        seconds = {"seconds": timed(store.create("texts", wordkin.load(model)).upsert, documents)}
elif job == "store":
    import wordkin

    with wordkin.open_store(file) as store:
        seconds = {"seconds": timed(store.create("texts", wordkin.load(model), wait=False).catch_up)}
else:
    given, embed = json.loads(Path(file).read_text()), loaded()
    seconds = {"first call": timed(embed, given), "warm": timed(embed, given), "new words": timed(loaded(), given)}
print(json.dumps(seconds))
