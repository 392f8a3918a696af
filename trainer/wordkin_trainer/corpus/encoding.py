"""From text to a corpus: count the tokens, join the phrases, choose the vocabulary."""

from collections.abc import Iterable

from wordkin.model import Model
from wordkin.phrases import Phrases
from wordkin.progress import Progress, Report
from wordkin.tokenizer import Tokenizer
from wordkin_trainer.corpus.collocations import ROUNDS, join_round, learn_round
from wordkin_trainer.corpus.counting import count_tokens
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.selection import Selection, renumber
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.settings import Settings


def encode(
    texts: Iterable[str], tokenizer: Tokenizer, settings: Settings, base: Model | None, scratch: Scratch, report: Report
) -> Corpus:
    """The phrases of a `base` model are joined first, and its words are kept however rare they are here."""
    file = scratch.file()
    tally = count_tokens(texts, tokenizer, file, settings.cores, report)
    rounds = list(base.lexicon.phrases.rounds) if base and base.lexicon.phrases else []
    for pairs in rounds:
        tally = join_round(tally, file, pairs)
    for _ in range(ROUNDS if settings.phrases and tally.words else 0):
        report(Progress("Finding phrases"))
        if pairs := learn_round(tally, file, settings, scratch):
            tally = join_round(tally, file, pairs)
            rounds.append(pairs)
    selection = Selection.of(tally, settings, base.vocabulary if base else None)
    vocabulary, info, rare = selection.outcome(renumber(file, selection.rows, len(selection.staying)))
    return Corpus(vocabulary, info, file, Phrases.encode(rounds), rare)
