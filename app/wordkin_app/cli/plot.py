"""`wordkin plot`."""

from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin.layout import plotting
from wordkin.layout.reduction import Method
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS, WordMap
from wordkin_app.cli.options import ModelFolder
from wordkin_app.cli.output import remark, say


def plot(
    model: ModelFolder,
    out: Annotated[Path, typer.Option(help="A .png or .svg file.")],
    words: Annotated[list[str] | None, typer.Argument(help="By default, the most frequent.")] = None,
    top_words: Annotated[int, typer.Option(min=1, max=MOST_WORDS, help="How many of those.")] = DEFAULT_WORDS,
    method: Annotated[
        Method | None, typer.Option(help="By default tsne for the most frequent words, and pca for a list.")
    ] = None,
) -> None:
    """Draw the explorer's map, or some words of your choice."""
    plotting.check_picture(out, model)
    layout = WordMap.of(wordkin.load(model), words or top_words)
    if method == "tsne" or not (method or words):
        remark(f"Laying out {len(layout.words):,} words by t-SNE.")
        layout = layout.by_tsne()
    plotting.plot(layout, out)
    say(f"Wrote {out}.")
