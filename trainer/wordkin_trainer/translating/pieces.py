"""Learning one language's pieces: its common words whole, and parts from which the others are spelt."""

import io
import math
from collections import Counter

import sentencepiece

from wordkin.translator.spelling import Pieces, lower, parts_of
from wordkin.translator.words import Word

_PIECES_PER_ROOT = 8
"""Times the root of the number of words. Less text gets smaller pieces, so that each is seen often enough."""


def learn_pieces(words: Counter[Word], most: int) -> Pieces:
    """Pieces by byte-pair encoding, the most frequent first. Every character that was seen is one."""
    size = min(round(_PIECES_PER_ROOT * words.total() ** 0.5), most)
    parts, used = Counter[str](), Counter[str]()
    for word, count in words.items():
        # Spelt out, no address or number can become a piece.
        for part in map(lower, word.text if word.literal else parts_of(word.text)):
            parts[part] += count
            used.update(dict.fromkeys(part, 0))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{part}\t{count}" for part, count in parts.items() if not part.isspace()),
        input_format="tsv",
        model_writer=(model := io.BytesIO()),
        model_type="bpe",
        vocab_size=max(size, len(used) + size // 2 + 3),
        hard_vocab_limit=False,
        character_coverage=1,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        minloglevel=2,
    )
    encoder = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    for part, count in parts.items():
        for piece in encoder.encode(part, out_type=str):
            used[piece] += count
    total = used.total()
    return Pieces({piece: round(math.log((count + 0.5) / total), 3) for piece, count in used.most_common()})
