"""Looking after a model folder: `info`, `index` and `rollback`."""

from collections.abc import Mapping
from typing import Annotated

import typer

import wordkin
from wordkin import storage
from wordkin.folder import writing
from wordkin.folder.manifest import IndexInfo
from wordkin_app.cli.options import AsJson, ModelFolder
from wordkin_app.cli.output import contents, remark, say, say_json, say_table


def info(
    model: ModelFolder,
    verify: Annotated[bool, typer.Option("--verify", help="Read every file and compare its checksum.")] = False,
    as_json: AsJson = False,
) -> None:
    """Describe a model."""
    stored = wordkin.load(model).stored
    manifest, corpus = stored.manifest, stored.manifest.corpus
    if verify:
        stored.verify()
        remark(f"All {len(manifest.files)} files match their checksums.")
    if as_json:
        say_json(manifest.model_dump(mode="json"))
        return
    facts = [
        ("Model id", manifest.model_id),
        ("Created", f"{manifest.created:%Y-%m-%d %H:%M} UTC"),
        ("Vectors", contents(manifest)),
        ("Corpus", "unknown" if corpus.estimated else f"{corpus.tokens:,} tokens"),
        ("Subwords", _settings(manifest.subwords.model_dump()) if manifest.subwords else "none"),
        ("Tokenizer", _settings(manifest.tokenizer.model_dump(exclude={"rules"}))),
        ("Training", _settings(manifest.training)),
        ("Index", _index(manifest.index) if manifest.words else "none"),
        ("Size", f"{sum(file.size for file in manifest.files.values()) / 1e6:,.1f} MB"),
        ("Rollback", "possible" if manifest.previous else "no earlier generation"),
    ]
    if manifest.labelling:
        facts.insert(1, (manifest.kind.capitalize(), ", ".join(manifest.labelling.labels)))
    if manifest.elmo:
        facts.append(("ELMo", _settings(manifest.elmo.architecture.model_dump())))
    if manifest.held_out:
        facts.append(("Held out", _settings(manifest.held_out)))
    say_table(facts, numeric=False)


def index(model: ModelFolder) -> None:
    """Rebuild a model's search index."""
    say(f"Index: {_index(storage.reindex(model).index)}")


def rollback(model: ModelFolder) -> None:
    """Go back to the model before the last one written. Doing it again undoes it."""
    manifest = writing.rollback(model)
    say(f"{model} is now {manifest.model_id}, of {manifest.created:%Y-%m-%d %H:%M} UTC.")


def _index(index: IndexInfo) -> str:
    return f"{index.kind}, recall@10 {index.recall.words:.3f} for words and {index.recall.analogies:.3f} for analogies"


def _settings(values: Mapping[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items() if value not in (None, []))
