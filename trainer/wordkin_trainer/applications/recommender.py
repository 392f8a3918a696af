"""Scoring recommendations, by training a second time without each history's last item."""

import dataclasses
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import wordkin
from wordkin import InputError, Model
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_tables, sequences
from wordkin.records.sources import Source
from wordkin.records.table import cell_texts
from wordkin.support.progress import Report, silent
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.job import Job
from wordkin_trainer.training import train

_SHORTEST = 3
_MOST_ASKED = 5_000
_K = 10


def held_out_hit_rate(job: Job, tokenizer: Tokenizer, report: Report = silent) -> dict[str, float]:
    sources = job.sources()
    if job.fingerprint(sources) is None:
        raise InputError("It needs a second reading of the input, which a pipe does not allow. Give a file.")
    with tempfile.TemporaryDirectory(dir=job.work_dir) as folder:
        shortened = Path(folder) / "histories.txt"
        asked = _write_shortened(map(tokenizer.tokenize, _histories(sources, job.reading)), shortened)
        if not asked:
            raise InputError(f"No history has {_SHORTEST} items or more.")
        trial = dataclasses.replace(
            job, inputs=[shortened], tokenizer=tokenizer, reading=ReadingOptions(), work_dir=None, cluster=None
        )
        train(trial, Path(folder) / "model", report)
        return _scores(wordkin.load(Path(folder) / "model"), asked)


def _write_shortened(histories: Iterator[list[str]], path: Path) -> list[list[str]]:
    """Write each long enough history without its last item. Gives some of them whole, by reservoir sampling."""
    chance = random.Random(0)
    asked: list[list[str]] = []
    seen = 0
    with path.open("w", encoding="utf-8", errors="replace") as file:
        for items in histories:
            file.write(" ".join(items[:-1] if len(items) >= _SHORTEST else items) + "\n")
            if len(items) >= _SHORTEST:
                if seen < _MOST_ASKED:
                    asked.append(items)
                elif (place := chance.randint(0, seen)) < _MOST_ASKED:
                    asked[place] = items
                seen += 1
    return asked


def _histories(sources: list[Source], reading: ReadingOptions) -> Iterator[str]:
    tables = read_tables(sources, reading)
    if reading.event_columns:
        yield from sequences(tables, reading)
        return
    for table in tables:
        places = table.text_columns(reading.text_column)
        yield from (text for row in table.rows for text in cell_texts(row, places))


def _scores(model: Model, asked: list[list[str]]) -> dict[str, float]:
    hits = popular_hits = 0
    for *history, last in asked:
        had = set(history)
        popular_hits += last in [item for item in model.vocabulary.words(_K + len(had)) if item not in had][:_K]
        if any(item in model for item in history):
            hits += last in [found.word for found in model.recommend(history, _K).neighbors]
    return {
        f"hit rate at {_K}": hits / len(asked),
        "that of the most popular items": popular_hits / len(asked),
        "histories": len(asked),
    }
