"""`wordkin plot`."""

from pathlib import Path
from typing import Annotated

import typer

from wordkin.layout import plotting
from wordkin.layout.reduction import Method
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS, WordMap
from wordkin_app.cli.options import ModelPlace, ServedName, is_url, opened
from wordkin_app.cli.output import remark, say


def plot(
    model: ModelPlace,
    out: Annotated[Path, typer.Option(help="A .png or .svg file.")],
    words: Annotated[list[str] | None, typer.Argument(help="Words to draw. By default, the most frequent.")] = None,
    top_words: Annotated[
        int, typer.Option(min=1, max=MOST_WORDS, help="Words to draw, if none is listed.")
    ] = DEFAULT_WORDS,
    method: Annotated[
        Method | None, typer.Option(help="By default tsne for the most frequent words, and pca for a list.")
    ] = None,
    name: ServedName = None,
) -> None:
    plotting.check_picture(out, None if is_url(model) else Path(model))
    with opened(model, name) as asked:
        layout = WordMap.of(asked, words or top_words)
    if method == "tsne" or not (method or words):
        remark(f"Laying out {len(layout.words):,} words by t-SNE.")
        layout = layout.by_tsne()
    plotting.plot(layout, out)
    say(f"Wrote {out}.")
