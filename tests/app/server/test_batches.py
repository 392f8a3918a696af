import asyncio

import numpy as np

from wordkin import index
from wordkin.words.queries import Term, nearest, neighbor_query
from wordkin_app.server.queues import LARGEST, Batches, open_queues
from wordkin_app.server.settings import Limits


def test_questions_asked_together_share_passes_and_get_the_answers_they_would_alone(
    publish, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(index, "EXACT_UP_TO", 0)
    words = [f"w{n}" for n in range(5_000)]
    large = publish(tmp_path, words, np.random.default_rng(0).normal(size=(5_000, 20)))
    asked = [(large, word, 3 + n % 2) for n, word in enumerate(words[:60])] + [(model, "sea", 3)]
    alone = [chosen.neighbors(word, k=k) for chosen, word, k in asked]
    passes = []
    monkeypatch.setattr(
        "wordkin_app.server.queues.nearest", lambda *given: passes.append(len(given[1])) or nearest(*given)
    )

    async def together():
        with open_queues(Limits()) as queues:
            batches = Batches(queues["nearest"])
            return await asyncio.gather(
                *(batches.answer(m, neighbor_query(m.lexicon, k, [Term(word, 1)])) for m, word, k in asked)
            )

    assert asyncio.run(together()) == alone
    assert (sum(passes), max(passes)) == (61, LARGEST)
