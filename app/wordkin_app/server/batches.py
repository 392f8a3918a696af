"""Neighbour queries that wait at the same time share one pass over the index. None waits in order to be joined."""

import asyncio
import threading

from wordkin import Model
from wordkin.results import Neighbor, Question
from wordkin_app.server.lanes import Lane

# Larger ones save no more, and the event loop would sit idle while all its clients wait for the same pass.
LARGEST = 4


class _Batch:
    def __init__(self, model: Model, first: Question, lane: Lane) -> None:
        self._model, self._questions = model, [first]
        self._closing, self._open = threading.Lock(), True
        self.answers = asyncio.create_task(lane.run(self._answer))

    def join(self, question: Question) -> int | None:
        """The question's place, or None if it comes too late."""
        with self._closing:
            if not self._open or self.answers.done() or len(self._questions) == LARGEST:
                return None
            self._questions.append(question)
            return len(self._questions) - 1

    def _answer(self) -> list[list[Neighbor]]:
        with self._closing:
            self._open = False
        return self._model.answers(self._questions)


class Batches:
    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._latest: dict[tuple[Model, int], _Batch] = {}

    async def answer(self, model: Model, question: Question) -> list[Neighbor]:
        key = model, question.depth
        if (batch := self._latest.get(key)) is None or (place := batch.join(question)) is None:
            batch, place = _Batch(model, question, self._lane), 0
            self._latest[key] = batch
        try:
            return (await asyncio.shield(batch.answers))[place]
        finally:
            if self._latest.get(key) is batch:
                del self._latest[key]
