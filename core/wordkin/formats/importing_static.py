"""Importing a model2vec or sentence-transformers static model as a model folder."""

import os
import re
from itertools import islice
from pathlib import Path

import numpy as np

from wordkin.errors import InputError, require_at_least
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.formats.estimates import corpus_behind, counts_from_rank, suitable_tokenizer
from wordkin.formats.hub import HUB_NAME, with_any_cache
from wordkin.formats.static_models import read_static_model
from wordkin.kinds import publish
from wordkin.support.arrays import row_blocks
from wordkin.support.cores import usable_cores
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import add_pieces, add_vectors, add_vocabulary
from wordkin.words.pieces import Splitter
from wordkin.words.vocabulary import Vocabulary

_FILE_SUFFIX = re.compile(
    r"(?i)\.(bin|vec|txt|[ct]sv|w2v|ftz|kv|model|npy|h5|hdf5|json|safetensors|zip|tar|t[gbx]z2?|gz|bz2|xz|zst)$"
)
_NO_WORD = re.compile(r"##.+|\[.+\]|<.+>|[\W_]*|.*[\n\ufffd▁].*", re.DOTALL)
# A byte-level tokenizer writes each byte as its Latin-1 character, and the unprintable ones as U+0100 onwards.
_UNPRINTABLE = dict(enumerate([*range(0x21), *range(0x7F, 0xA1), 0xAD], start=0x100))


def names_static_model(given: str) -> bool:
    """Whether this is a folder or a Hugging Face name. What looks like a mistyped path is not sent to the hub."""
    if os.path.lexists(given):
        return Path(given).is_dir()
    return bool(HUB_NAME.fullmatch(given)) and not _FILE_SUFFIX.search(given) and not Path(given).parent.is_dir()


def import_static_model(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    limit: int | None = None,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """`model` is a folder or a Hugging Face name. `limit` shortens the vocabulary, and changes no embedding."""
    require_at_least(1, limit=limit)
    if not names_static_model(given := os.fspath(model)):
        raise InputError(f"{given} is neither a folder nor a Hugging Face name such as owner/model.")
    with writing(Path(out)) as writer:
        report(Progress("Reading"))
        draft = Draft(writer)
        static = with_any_cache(lambda cache: read_static_model(given, cache), draft.generation.path)
        if not (whole := dict(islice(_whole_words(static.pieces.splitter).items(), limit))):
            raise InputError(f"No piece of {given} is a whole word. Import a model whose tokenizer has words.")
        words, rows, table = list(whole), np.array(list(whole.values())), static.pieces.table
        add_pieces(draft, static.pieces)
        draft.sections["encoder"] = static.info.model_dump()
        add_vectors(draft, (table[rows[block]] for block in row_blocks(len(rows), table.shape[1])))
        report(Progress("Indexing"))
        corpus, document_counts = corpus_behind(counts := counts_from_rank(words), None)
        add_vocabulary(draft, Vocabulary.of(words, counts, document_counts), usable_cores())
        chosen = suitable_tokenizer(words, tokenizer or Tokenizer())
        return publish(draft, Description(tokenizer=chosen, corpus=corpus, training={"imported": static.library}))


def _whole_words(splitter: Splitter) -> dict[str, int]:
    """The words that the tokenizer leaves in one piece, each with that piece, the likely most frequent first."""
    added = splitter.tokenizer.get_added_tokens_decoder()
    special = {piece for piece, token in added.items() if token.special} | {splitter.unknown}
    words: dict[str, int] = {}
    for spelling, piece in sorted(splitter.tokenizer.get_vocab().items(), key=lambda entry: entry[1]):
        for reading in (spelling.replace("▁", " ").removesuffix("</w>"), _from_bytes(spelling)):
            word = reading.strip()
            if (
                piece not in special
                and not _NO_WORD.fullmatch(word)
                and splitter.split_after("a", f" {word}") == [piece]
            ):
                words[word] = piece
                break
    # Tokenizers list pieces by frequency, except that every letter of every script comes first.
    return dict(sorted(words.items(), key=lambda entry: len(entry[0]) == 1 and not entry[0].isascii()))


def _from_bytes(spelling: str) -> str:
    return spelling.translate(_UNPRINTABLE).encode("latin-1", errors="replace").decode(errors="replace")
