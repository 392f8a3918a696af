"""Importing published ELMo weights as a model folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import JsonValue

from wordkin.arrays import Floats, slices
from wordkin.cores import usable_cores
from wordkin.elmo.files import ElmoInfo, add_network
from wordkin.elmo.inference import Inference
from wordkin.errors import InputError
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import CorpusInfo, Description, Manifest
from wordkin.folder.writing import writing
from wordkin.formats import elmo
from wordkin.formats.estimates import corpus_behind, counts_from_rank, frequent_words
from wordkin.kinds import publish
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.sources import single_source
from wordkin.records.table import as_text
from wordkin.text.language import in_language_of
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import add_vectors, add_vocabulary
from wordkin.words.vocabulary import Vocabulary

# The published models were trained on sentence after sentence, and never saw a state of zeros. These are on no topic.
_WARM_UP = """\
It was not the first time that the question had come up .
Some of those who were there said that they had expected more , but others did not agree .
There is still a good deal to be done , and nobody knows how long it will take .
They will look at it again next week .
That was all that could be said for now ."""
_MARKERS = {"<S>", "</S>", "<UNK>"}
_WORDS_AT_ONCE = 4_096


def holds_hdf5(file: Path) -> bool:
    if not file.is_file() or file.suffix.lower() == ".zip":
        return False
    with single_source(file).open() as stream:
        return stream.peek().startswith(elmo.MAGIC)


def import_elmo(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    options: str | os.PathLike[str] | None = None,
    vocabulary: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    zero_state: bool = False,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """The words of `vocabulary`, one a line and the most frequent first, get static vectors too: up to `limit`."""
    source = single_source(Path(file))
    architecture = elmo.read_options(single_source(Path(options or elmo.options_beside(Path(file)))))
    words = _listed(vocabulary)[:limit] if vocabulary else []
    with writing(Path(out)) as writer:
        report(Progress("Reading"))
        with source.open() as stream, source.seekable(stream) as stored:
            weights = elmo.read_weights(source, stored, architecture)
        inference = Inference(architecture, weights)
        if not zero_state:
            weights |= inference.states_after([line.split() for line in _WARM_UP.splitlines()])
        add_network(draft := Draft(writer), ElmoInfo(architecture=architecture, punctuation=True), weights)
        corpus = CorpusInfo(tokens=1, documents=1, distinct_words=0, estimated=True)
        if words:
            add_vectors(draft, _vectors(inference, words, report))
            report(Progress("Indexing"))
            corpus, document_counts = corpus_behind(counts := counts_from_rank(words), None)
            add_vocabulary(draft, Vocabulary.of(words, counts, document_counts), usable_cores())
        chosen = Tokenizer.model_validate({"case": "keep"} | (tokenizer or Tokenizer()).model_dump(exclude_unset=True))
        chosen = in_language_of(frequent_words(words), chosen) if words else chosen
        training: dict[str, JsonValue] = {"imported": "elmo", "first_state": "zero" if zero_state else "warm"}
        return publish(draft, Description(kind="elmo", tokenizer=chosen, corpus=corpus, training=training))


def _listed(file: str | os.PathLike[str]) -> list[str]:
    """What follows a word on its line, such as a count, is passed over."""
    words: dict[str, None] = {}
    for table in read_file(file, ReadingOptions()):
        column = table.text_columns([])[0]
        words |= dict.fromkeys(word for row in table.rows for word in as_text(row[column]).split()[:1])
    if not (listed := [word for word in words if word not in _MARKERS]):
        raise InputError(f"{file} holds no words. A vocabulary has one on each line, the most frequent first.")
    return listed


def _vectors(inference: Inference, words: list[str], report: Report) -> Iterator[Floats]:
    for batch in slices(len(words), _WORDS_AT_ONCE):
        report(Progress("Encoding the vocabulary", batch.start, len(words)))
        yield inference.words(words[batch])
