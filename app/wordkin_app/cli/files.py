"""The commands that read or write a file: `import`, `export`, `apply` and `plot`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin import InputError
from wordkin.apply import apply as apply_to_file
from wordkin.formats import elmo, exporting, exporting_static, importing, importing_static
from wordkin.layout import plotting
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS, Method, WordMap
from wordkin.support.arguments import is_url
from wordkin_app.cli import options
from wordkin_app.cli.folders import say_written
from wordkin_app.cli.options import ModelFolder, ModelPlace, ServedName, opened
from wordkin_app.cli.output import remark, say
from wordkin_trainer.progress import shown_progress

_elmo_option = partial(typer.Option, rich_help_panel="ELMo")
_Limit = Annotated[int | None, typer.Option(min=1, help="Only this many words, from the first.")]


def import_(
    source: Annotated[
        str,
        typer.Argument(
            help="word2vec, GloVe or fastText vectors, plain, compressed or in a zip or tar; ELMo's HDF5; or a "
            "model2vec or sentence-transformers static model, as a folder or a Hugging Face name."
        ),
    ],
    out: options.OutFolder,
    limit: _Limit = None,
    member: Annotated[str | None, typer.Option(help="The file to take from an archive that holds several.")] = None,
    *,
    tokenizer: options.TokenizerFlags,
    elmo_options: Annotated[
        Path | None, _elmo_option("--options", help="By default options.json beside the file.")
    ] = None,
    vocabulary: Annotated[
        Path | None, _elmo_option(help="Words to give static vectors: one a line, the most frequent first.")
    ] = None,
    zero_state: Annotated[
        bool, _elmo_option("--zero-state", help="Begin sentences from zeros, not from a warm state.")
    ] = False,
) -> None:
    """Tokenizer, case and language are inferred from the words."""
    file = Path(source)
    static = importing_static.names_static_model(source)
    if static and member:
        raise InputError(f"--member is for a zip or tar file, and {source} is not one.")
    with shown_progress() as report:
        if elmo.holds_hdf5(file):
            made = elmo.import_elmo(
                file,
                out,
                options=elmo_options,
                vocabulary=vocabulary,
                limit=limit,
                zero_state=zero_state,
                tokenizer=tokenizer,
                report=report,
            )
        elif (static or file.exists()) and (elmo_options or vocabulary or zero_state):
            raise InputError(f"--options, --vocabulary and --zero-state are for ELMo, and {file} is not an HDF5 file.")
        elif static:
            made = importing_static.import_static_model(source, out, limit=limit, tokenizer=tokenizer, report=report)
        else:
            made = importing.import_vectors(file, out, limit=limit, member=member, tokenizer=tokenizer, report=report)
    say_written(made, out)


def export(
    model: ModelFolder,
    format: Annotated[exporting.Format, typer.Option(help="word2vec is the binary one.")],
    out: Annotated[Path, typer.Option(help="The file to write, which .gz compresses; for model2vec, a folder.")],
    limit: _Limit = None,
) -> None:
    loaded = wordkin.load(model)
    written = exporting.export(loaded, format, out, limit)
    remark(f"Wrote {' and '.join(map(str, written))}.")
    if format == "model2vec":
        cosine = exporting_static.nearness(loaded, out)
        say(f"On texts made of its vocabulary, its embeddings have a mean cosine of {cosine:.3f} with wordkin's.")


def apply(
    model: ModelFolder,
    file: options.InputPlace,
    out: Annotated[Path, typer.Option(help="A .parquet or .jsonl file; unless it is for embeddings, .csv too.")],
    id_column: Annotated[
        str | None, typer.Option(help="By default a column named id, or else the rows are numbered from 1.")
    ] = None,
    keep_columns: Annotated[
        bool | None, typer.Option(help="Write the input's other columns too. By default, only into CSV.")
    ] = None,
    weighting: options.WordWeights = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Each row gets its id and its embedding; with a classifier its label, with a tagger its names, and with a
    translator its translation."""
    loaded = wordkin.load(model)
    with shown_progress() as report:
        done = apply_to_file(
            loaded,
            file,
            out,
            reading=reading,
            id_column=id_column,
            keep_columns=keep_columns,
            weighting=weighting,
            report=report,
        )
    say(f"Wrote {done.rows:,} {done.noun} of model {loaded.id} to {out}.")
    if done.without_known_words:
        remark(f"{done.without_known_words:,} rows have no word that the model knows, and got zeros.", "yellow")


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
