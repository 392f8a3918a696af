"""The options and defaults of `--teacher`."""

from wordkin.errors import InputError
from wordkin.folder.downloads import is_cache_failure
from wordkin.folder.manifest import Description
from wordkin_trainer.run.interface import Algorithm, RunContext
from wordkin_trainer.settings import OWN_TEACHER, TAUGHT_DIM, TEACHING_MINUTES, Settings


def _set_up(settings: Settings) -> None:
    from wordkin_trainer.teaching.teacher import open_teacher

    if settings.teacher == OWN_TEACHER:
        return
    try:
        with open_teacher(settings):
            pass
    except InputError as error:
        # The run will download it beside the model.
        if not is_cache_failure(error):
            raise


def _run(context: RunContext) -> Description:
    from wordkin_trainer.teaching.training import teach

    return teach(context)


TEACHING = Algorithm(
    run=_run,
    options={
        "teacher",
        "teacher_model",
        "teacher_prefix",
        "teacher_pooling",
        "max_minutes",
        "phrases",
        "phrase_threshold",
    },
    ignores={"algorithm", "epochs", "lr", "served"},
    defaults={"dim": TAUGHT_DIM, "max_minutes": TEACHING_MINUTES, "epochs": 1, "lr": 1},
    fitted_defaults=lambda settings, counts: {},
    refuses={
        "base": "A taught model starts from its teacher. Leave out --from, and name all the text.",
        "cluster": "A teacher reads a sample of the text on this machine. Leave out --cluster.",
    },
    set_up=_set_up,
)
