"""Matching a test set's words to a model's."""

from wordkin.model import Model


def rows_ignoring_case(model: Model, top_words: int) -> tuple[dict[str, int], list[int]]:
    """For the `top_words` most frequent words: the row of each upper-cased spelling, and each row's stand-in.

    Test sets are written without regard to case, so of `Paris` and `paris` the more frequent stands for both.
    """
    rows: dict[str, int] = {}
    return rows, [rows.setdefault(word.upper(), row) for row, word in enumerate(model.vocabulary.words(top_words))]
