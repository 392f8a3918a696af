"""The commands for a model folder, `info`, `index` and `rollback`, and what others say of one that they have made."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin import InputError
from wordkin.folder import writing
from wordkin.folder.manifest import Manifest, read_manifest, shown
from wordkin.heads.classifier import LabelScores
from wordkin.kinds import capabilities_of, describe, summary
from wordkin.support.arguments import is_url
from wordkin.words.files import reindex
from wordkin_app.cli.options import AsJson, ModelFolder, ModelPlace, ServedName, opened
from wordkin_app.cli.output import remark, say, say_json, say_table

_MOST_LABELS_SHOWN = 100
_WEAKEST_SHOWN = 20
_CONFUSIONS_SHOWN = 5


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


def say_written(model: Manifest, folder: Path) -> None:
    say(f"Wrote {summary(model)} to {folder}.")
    say_how_to_serve(folder)


def say_how_to_serve(*folders: Path) -> None:
    say(f"Serve it with: wordkin serve {shlex.join(map(str, folders))}")


def say_held_out(scores: Mapping[str, float]) -> None:
    figures = (
        f"{name} {value:{'.3f' if isinstance(value, float) and value <= 1 else ','}}" for name, value in scores.items()
    )
    say(f"Held out: {', '.join(figures)}.")


def say_label_scores(model: Manifest, folder: Path, in_full: bool = False) -> None:
    """Print a classifier's labels, from the best to the weakest, and its commonest confusions."""
    if (scores := LabelScores.of(model)) is None:
        return
    labels = sorted(scores.labels.items(), key=lambda item: (not item[1].support, -item[1].f1))
    if len(labels) > _MOST_LABELS_SHOWN and not in_full:
        command = shlex.join(["wordkin", "info", str(folder), "--labels"])
        say(f"The weakest of {len(labels):,} labels. For them all, run: {command}")
        labels = [(label, score) for label, score in labels if score.support][-_WEAKEST_SHOWN:]
    rows = [["Label", "Precision", "Recall", "F1", "Support"]]
    for label, score in labels:
        figures = [f"{n:.3f}" if score.support else "-" for n in (score.precision, score.recall, score.f1)]
        rows.append([label, *figures, f"{score.support:,}"])
    say_table(rows)
    if confusions := scores.confusions[: None if in_full else _CONFUSIONS_SHOWN]:
        say()
        pairs = ((f"{one.label} taken for {one.taken_for}", f"{one.texts:,}") for one in confusions)
        say_table([("Commonest confusions", "Texts"), *pairs])
    say()
