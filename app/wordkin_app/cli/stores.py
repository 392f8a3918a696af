"""The commands for stores: `backup`, `restore` and `copy`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from wordkin import InputError, open_store
from wordkin.collections import backups
from wordkin.collections.location import is_database, place_beside
from wordkin_app.cli.output import say
from wordkin_trainer.progress import shown_progress

_STORE_HELP = "The store's file or PostgreSQL address, or the model folder that it lies beside."


def backup(
    store: Annotated[str, typer.Argument(envvar="WORDKIN_STORE", help=_STORE_HELP)],
    out: Annotated[str, typer.Option(metavar="FILE", help="A new file.")],
) -> None:
    place = _served_place(store)
    with shown_progress() as report:
        backups.back_up(place, out, report)
    say(f"Wrote {'the database' if is_database(place) else place} to {out}.")
    say(f"To restore it: wordkin restore {shlex.quote(out)} --store STORE --replace")


def restore(
    backup: Annotated[str, typer.Argument(help="A file that `wordkin backup` wrote.")],
    store: Annotated[str, typer.Option(envvar="WORDKIN_STORE", help=_STORE_HELP)],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a store that is there. What it holds is kept in a file.")
    ] = False,
) -> None:
    place = _served_place(store)
    with shown_progress() as report:
        kept = backups.restore(backup, place, replace=replace, report=report)
    with open_store(place) as restored:
        counts = [info.documents for info in restored.collections()]
        say(f"Restored {restored.place}. Collections: {len(counts):,}. Documents: {sum(counts):,}.")
    if kept:
        say(f"What it held before is in {kept}. Remove that once you no longer need it.")


def copy(
    source: Annotated[str, typer.Argument(help="A store's file or postgresql:// URL, or the model folder beside it.")],
    target: Annotated[str, typer.Argument(help="The store to copy to, created if need be.")],
    collection: Annotated[list[str] | None, typer.Option(help="One to copy; by default all. Repeatable.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite collections that the target has.")] = False,
) -> None:
    """Both stores may be in use meanwhile."""
    with open_store(_place(source)) as old, open_store(_place(target)) as new:
        if not (names := collection or [info.name for info in old.collections()]):
            raise InputError(
                f"There are no collections in {old.place}. `wordkin serve` prints their place as it starts."
            )
        for name in names:
            with shown_progress() as report:
                count = old.copy_to(new, name, replace=replace, report=report)
            say(f"Copied {name} to {new.place}: {count:,} documents.")


def _place(store: str) -> str:
    """Resolve a store's argument, in which a model folder stands for the store beside it."""
    if is_database(store) or not Path(store).is_dir():
        return store
    return str(place_beside([Path(store)]))


def _served_place(store: str) -> str:
    """Resolve a store like `_place`, but refuse if WORDKIN_STORE would make a server use another."""
    place = _place(store)
    served = os.environ.get("WORDKIN_STORE")
    if place != store and served and (is_database(served) or Path(served).resolve() != Path(place).resolve()):
        raise InputError(f"WORDKIN_STORE names another store than {place}. Give that file itself, or give no store.")
    return place
