"""The commands for a model folder: `info`, `index` and `rollback`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin import InputError
from wordkin.folder import writing
from wordkin.folder.manifest import read_manifest, shown
from wordkin.heads.classifier import LabelScores
from wordkin.kinds import capabilities_of, describe
from wordkin.words.files import reindex
from wordkin_app.cli.options import AsJson, ModelFolder, ModelPlace, ServedName, is_url, opened
from wordkin_app.cli.output import remark, say, say_json, say_table
from wordkin_app.cli.reports import say_label_scores


def info(
    model: ModelPlace,
    verify: Annotated[bool, typer.Option("--verify", help="Read every file and compare its checksum.")] = False,
    labels: Annotated[bool, typer.Option("--labels", help="Show a classifier's held-out scores by label.")] = False,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    if verify and is_url(model):
        raise InputError("--verify reads a model's files. Run it on the folder, where the server is.")
    with opened(model, name) as asked:
        manifest = shown((wordkin.load(model, verify=True) if verify else asked).manifest)
    if verify:
        remark(f"All {len(manifest.files)} files match their checksums.")
    if as_json:
        say_json(manifest.model_dump(mode="json"))
        return
    if labels:
        if LabelScores.of(manifest) is None:
            raise InputError(f"{model} holds no scores by label. `wordkin train-classifier` makes a model that does.")
        say_label_scores(manifest, Path(model), in_full=True)
    facts = [
        ("Model id", manifest.model_id),
        ("Created", f"{manifest.created:%Y-%m-%d %H:%M} UTC"),
        *describe(manifest).items(),
        ("Corpus", "unknown" if manifest.corpus.tokens is None else f"{manifest.corpus.tokens:,} tokens"),
        ("Tokenizer", manifest.tokenizer.model_dump(exclude={"rules"})),
        ("Training", manifest.training),
        ("Held out", manifest.held_out),
        ("Size", f"{sum(file.size for file in manifest.files.values()) / 1e6:,.1f} MB"),
        ("Rollback", "possible" if manifest.previous else "no earlier version"),
    ]
    say_table(((row, _as_text(fact)) for row, fact in facts if fact), numeric=False)


def index(model: ModelFolder) -> None:
    capabilities_of(read_manifest(model), model)
    say(f"Index: {describe(reindex(model))['Index']}")


def rollback(model: ModelFolder) -> None:
    manifest = writing.rollback(model)
    say(f"{model} is now {manifest.model_id}, of {manifest.created:%Y-%m-%d %H:%M} UTC.")


def _as_text(fact: object) -> str:
    if not isinstance(fact, Mapping):
        return str(fact)
    return " ".join(f"{name}={value}" for name, value in fact.items() if value not in (None, []))
