"""GloVe's options and defaults. docs/benchmarks.md has the measurements behind them."""

from wordkin.folder.manifest import Description
from wordkin.progress import Progress
from wordkin_trainer.run.interface import Algorithm, RunContext
from wordkin_trainer.settings import epochs_for


def _run(context: RunContext) -> Description:
    from wordkin_trainer.corpus.cooccurrence import count_pairs
    from wordkin_trainer.static.glove.learner import glove_learner
    from wordkin_trainer.static.training import train_static

    corpus, plan = context.corpus, context.run.plan
    context.report(Progress("Counting pairs"))
    pairs = count_pairs(corpus.file, len(corpus.vocabulary), plan.window, True, plan, context.scratch)
    return train_static(context, lambda plan, _: glove_learner(pairs.starts, pairs.cells, plan))


GLOVE = Algorithm(
    run=_run,
    options={"window", "x_max", "served", "phrases", "phrase_threshold"},
    defaults={"dim": 100, "window": 15, "lr": 0.1},
    fitted_defaults=lambda settings, counts: {"epochs": epochs_for(counts, at_17m_words=15)},
    refuses={"base": "GloVe cannot go on from a model, whose counts are gone. Leave out --algorithm or --from."},
)
