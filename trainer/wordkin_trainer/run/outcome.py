"""What becomes of a run that has learned nothing. It never replaces the model that its folder holds."""

import logging

from wordkin.errors import TrainingError

_log = logging.getLogger(__name__)


class ResumableError(TrainingError):
    """A failure after which the run's checkpoint is kept, since going on from it may succeed."""


def learned_nothing(finding: str, advice: str) -> TrainingError:
    return TrainingError(f"{finding}. No model was written. {advice}")


def out_of_time(finding: str) -> ResumableError:
    """For a network whose minutes ended before it had learned. The caller has saved a checkpoint."""
    return ResumableError(
        f"The minutes ran out before the network had learned: {finding}. No model was written. "
        "Train again with a higher --max-minutes, or go on from here with only --resume, --out and --max-minutes."
    )


def refuse_unless_small(finding: str, advice: str, is_small: bool) -> None:
    """For a score no better than guessing. On little input that may be chance, or all that can be had."""
    if not is_small:
        raise learned_nothing(finding, advice)
    _log.warning("%s. The input is small, so the model is written all the same. %s", finding, advice)
