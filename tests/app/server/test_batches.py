import asyncio

import numpy as np

from wordkin.index import build
from wordkin_app.server.batches import LARGEST, Batches
from wordkin_app.server.lanes import open_lanes
from wordkin_app.server.limits import Limits


def test_questions_asked_together_share_passes_and_get_the_answers_they_would_alone(
    publish, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(build, "EXACT_UP_TO", 0)
    words = [f"w{n}" for n in range(5_000)]
    large = publish(tmp_path, words, np.random.default_rng(0).normal(size=(5_000, 20)))
    asked = [(large, word, 3 + n % 2) for n, word in enumerate(words[:60])] + [(model, "sea", 3)]
    alone = [chosen.neighbors(word, k=k) for chosen, word, k in asked]
    passes, answers = [], large.answers
    monkeypatch.setattr(large, "answers", lambda questions: passes.append(len(questions)) or answers(questions))

    async def together():
        with open_lanes(Limits()) as lanes:
            batches = Batches(lanes["nearest"])
            return await asyncio.gather(*(batches.answer(m, m.question(word, k=k)) for m, word, k in asked))

    assert asyncio.run(together()) == alone
    assert (sum(passes), max(passes)) == (60, LARGEST)
