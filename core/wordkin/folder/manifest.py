"""`manifest.json`: what a model is, and which files make it up.

An import stores guessed figures for its corpus, on which its embeddings and `model_id` depend. `shown` hides them.
"""

import json
import shlex
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from wordkin.errors import ModelFolderError
from wordkin.text.tokenizer import Tokenizer

MANIFEST = "manifest.json"
FORMAT = "wordkin-model"
FORMAT_VERSION = 4
_FORMATS_OF_SECTIONS = {
    "pieces": 2,
    "encoder": 2,
    "affixes": 2,
    "classifier": 2,
    "translator": 2,
    "unspelt": 3,
    "pairs": 4,
}
LONGEST_NGRAM = 32
GENERATION = r"generation-[0-9a-f]{12}"
FILE_NAME = r"\w[\w.-]*"

Generation = Annotated[str, Field(pattern=f"^{GENERATION}$")]
_Section = TypeVar("_Section", bound=BaseModel)
_REPAIR = f"If this is a model folder, copy the {MANIFEST} of its newest generation over it."

WORDS_IN_A_DOCUMENT = 100
"""What an import takes a line of its text to have held."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredFile(_Record):
    path: str = Field(pattern=f"^{GENERATION}/{FILE_NAME}$")
    size: int = Field(ge=0)
    sha256: str


class Recall(_Record):
    """The share of the true ten nearest words that the index finds, measured when it was built."""

    words: float
    analogies: float


class IndexInfo(_Record):
    kind: Literal["exact", "fast-scan"]
    candidates: int = Field(ge=0, description="How many words the index proposes for exact scoring.")
    recall: Recall


EXACT = IndexInfo(kind="exact", candidates=0, recall=Recall(words=1, analogies=1))


class CorpusInfo(_Record):
    tokens: int = Field(ge=1, description="Tokens in the text, rare words included.")
    documents: int = Field(ge=1, description="Lines, with a long line counted once per 1,000 tokens.")
    distinct_words: int = Field(description="Different words, before the rare ones were dropped.")
    estimated: bool = Field(default=False, description="Whether these and the words' counts are guessed from rank.")


class SubwordInfo(_Record):
    shortest: int = Field(ge=1, description="Characters in the shortest n-gram.")
    longest: int = Field(ge=1, le=LONGEST_NGRAM)
    buckets: int = Field(ge=1, lt=2**31, description="How many places n-grams are hashed to.")
    rows: int = Field(ge=1, description="How many rows the table stores for them.")


class Description(_Record):
    """What the maker of a model says about it. A capability may add a section of its own."""

    model_config = ConfigDict(extra="allow")

    kind: str = "words"
    tokenizer: Tokenizer
    corpus: CorpusInfo
    subwords: SubwordInfo | None = None
    training: dict[str, JsonValue] = Field(description="The settings used, with every default filled in.")
    losses: list[float] = Field(default=[], description="The mean loss of each epoch; or of each 2% of a timed run.")
    fingerprint: str | None = Field(default=None, description="A hash of the options and the inputs' file dates.")
    space: str | None = Field(default=None, description="The id of the model whose vectors these can be compared with.")
    held_out: dict[str, int | float] = Field(default={}, description="Scores on examples kept out of training.")
    words: int = Field(default=0, ge=0)
    dim: int = Field(default=1, ge=1)
    index: IndexInfo = EXACT

    def section(self, name: str, shape: type[_Section]) -> _Section | None:
        given = dict(self).get(name)
        try:
            return None if given is None else shape.model_validate(given)
        except ValidationError as error:
            raise _damaged(f"The {name} section of {MANIFEST}", error) from error


class Manifest(Description):
    format: str = FORMAT
    format_version: int
    model_id: str = Field(pattern="^[0-9a-f]{16}$")
    created: datetime
    generation: Generation
    previous: Generation | None = None
    files: dict[str, StoredFile]


def format_version(tokenizer: Tokenizer, sections: Iterable[str]) -> int:
    """The oldest format that can hold a model.

    An older reader would take newer rules for damage, and would pass newer sections over and give other vectors.
    """
    of_rules = 1 if tokenizer.rules == 1 else 2
    return max([of_rules, *(_FORMATS_OF_SECTIONS.get(section, 1) for section in sections)])


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not folder.exists():
        raise ModelFolderError(f"There is no model at {folder}. Make one with `wordkin train TEXT --out {folder}`.")
    if folder.is_file() and folder.name != MANIFEST:
        file, name = shlex.quote(str(folder)), shlex.quote(folder.name.partition(".")[0] + "-model")
        raise ModelFolderError(
            f"{folder} is a file, not a model folder. If it holds vectors, run `wordkin import {file} --out {name}` "
            f"once, and use {name} from then on: `wordkin serve {name}`."
        )
    if not path.is_file():
        raise ModelFolderError(
            f"{folder} is not a model folder: it has no {MANIFEST}. Give the folder that `wordkin train` wrote."
        )
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ModelFolderError(f"{path} is not valid JSON. {_REPAIR}") from error
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ModelFolderError(f"{folder} is not a model folder: its {MANIFEST} is another program's.")
    if (version := fields.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise ModelFolderError(
            f"{folder} is in format {version}, and this wordkin reads up to {FORMAT_VERSION}. Upgrade wordkin."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise _damaged(str(path), error) from error


def _damaged(what: str, error: ValidationError) -> ModelFolderError:
    fault = error.errors()[0]
    return ModelFolderError(f"{what} is damaged ({'.'.join(map(str, fault['loc']))}: {fault['msg']}). {_REPAIR}")


class KnownCorpus(BaseModel):
    """The size of the text that a model learned from. A figure is null unless it was counted."""

    tokens: int | None = Field(default=None, description="Tokens in the text, rare words included.")
    documents: int | None = Field(default=None, description="Lines, with a long line counted once per 1,000 tokens.")
    distinct_words: int | None = Field(default=None, description="Different words, before the rare ones were dropped.")
    estimated: bool = Field(description="Whether words are weighted by their rank, for want of their counts.")


class ShownManifest(Manifest):
    corpus: KnownCorpus  # type: ignore[assignment]


def estimated_lines(tokens: int) -> int:
    return max(tokens // WORDS_IN_A_DOCUMENT, 1)


def shown(manifest: Manifest) -> ShownManifest:
    if isinstance(manifest, ShownManifest):
        return manifest
    return ShownManifest(**dict(manifest) | {"corpus": _known_corpus(manifest)})


def _known_corpus(manifest: Manifest) -> KnownCorpus:
    corpus, training = manifest.corpus, manifest.training
    if corpus.estimated:
        return KnownCorpus(estimated=True)
    # A classifier or an aligned model has a copy of its base's figures, and only they tell that the base was imported.
    as_imported = corpus.documents == estimated_lines(corpus.tokens) and corpus.distinct_words == manifest.words
    # Further training adds to its base's lines, whatever they were, and never sees the base's rare words.
    is_continued = "from" in training and "algorithm" in training
    if "imported" in training or ("from" in training and as_imported) or is_continued:
        return KnownCorpus(tokens=corpus.tokens, estimated=False)
    return KnownCorpus(**dict(corpus))
