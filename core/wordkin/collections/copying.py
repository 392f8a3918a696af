"""Copying a collection from one store to another, of either kind, without its model."""

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Reader, Writer
from wordkin.errors import InputError
from wordkin.progress import Progress, Report

_DOCUMENTS, _CHARACTERS = 4_096, 4_000_000


def copy(source: Backend, target: Backend, name: str, replace: bool, report: Report) -> int:
    """As it is at one moment, and in one transaction: the target has all of it or is unchanged."""
    with source.reading(name) as reader, target.writing(name, create_for=reader.state.model) as writer:
        if writer.state.documents and not replace:
            raise InputError(
                f"The target has a collection {name!r} with documents already. To overwrite it, add --replace."
            )
        for part in writer.state.derived:
            writer.discard(part)
        writer.remove(writer.matching(None))
        writer.use_model(reader.state.model)
        _fill(writer, reader, report)
        return writer.state.documents


def _fill(writer: Writer, reader: Reader, report: Report) -> None:
    state = reader.state
    parts = [state.terms, *(part for part in state.derived if part.kind == "vectors")]
    for part in parts:
        writer.begin(part.kind, part.recipe)
    terms, *others = writer.state.derived
    last = 0
    while len(old := reader.following(last, _DOCUMENTS, _CHARACTERS)):
        documents, last = list(reader.documents(old).values()), int(old[-1])
        new = writer.append(documents)
        writer.add_terms(terms, new, Analyzer.from_recipe(terms.recipe).terms([one.text for one in documents]))
        for theirs, ours in zip(parts[1:], others, strict=True):
            if (covered := old <= theirs.through).any():
                writer.add_vectors(ours, new[covered], reader.vectors(theirs, old[covered])[1])
        report(Progress(f"Copying {state.name}", writer.state.documents, state.documents, unit="documents"))
