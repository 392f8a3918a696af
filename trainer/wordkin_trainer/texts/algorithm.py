"""What `--from` does to a model with word pieces, unless an `--algorithm` is named."""

from wordkin.folder.manifest import Description
from wordkin_trainer.run.interface import Algorithm, RunContext

TUNING_NAME = "tuned pieces"


def _run(context: RunContext) -> Description:
    from wordkin_trainer.texts.continuing import tune_pieces

    return tune_pieces(context)


TUNING = Algorithm(
    run=_run,
    options={"phrases", "phrase_threshold"},
    ignores={"epochs", "lr", "served"},
    defaults={"epochs": 1, "lr": 1},
    fitted_defaults=lambda settings, counts: {},
    refuses={"cluster": "A model with word pieces is tuned on one machine. Leave out --cluster."},
)
