"""A manifest as people are shown it: without the figures that an import had to estimate.

The stored manifest keeps those, since a model's embeddings and its `model_id` depend on them.
"""

from pydantic import BaseModel, Field

from wordkin.folder.manifest import Manifest

WORDS_IN_A_DOCUMENT = 100
"""What an import takes a line of its text to have held."""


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
