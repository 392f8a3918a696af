"""ELMo's options and defaults."""

import math

from wordkin.arrays import Ints
from wordkin.extras import require
from wordkin.folder.manifest import Description
from wordkin_trainer.elmo.presets import MOST_EPOCHS, PRESETS
from wordkin_trainer.networks.runtime import give_jax
from wordkin_trainer.run.interface import Algorithm, RunContext
from wordkin_trainer.settings import Settings

_TOKENS_TO_READ = 20e6


def _fitted_defaults(settings: Settings, counts: Ints) -> dict[str, float]:
    preset, epochs = PRESETS[settings.size], min(math.ceil(_TOKENS_TO_READ / counts.sum()), MOST_EPOCHS)
    return {"dim": preset.architecture.projection, "lr": preset.lr, "epochs": epochs}


def _set_up(settings: Settings) -> None:
    give_jax(settings.cores)
    require("optax", "Training ELMo")


def _run(context: RunContext) -> Description:
    from wordkin_trainer.elmo.training import ElmoTraining

    return ElmoTraining(context).run()


ELMO = Algorithm(
    run=_run,
    options={"size", "max_minutes"},
    defaults={},
    fitted_defaults=_fitted_defaults,
    refuses={
        "base": "ELMo cannot go on from a model, whose softmax is gone. Leave out --algorithm or --from.",
        "cluster": "ELMo trains on one machine, and its GPU if it has one. Leave out --cluster.",
        "phrases": "ELMo gives each word a vector of its own, so leave out --phrases.",
    },
    reads_rare_words=True,
    set_up=_set_up,
)
