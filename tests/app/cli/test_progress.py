import time

from wordkin.support.progress import Progress
from wordkin_app.cli.reports import shown_progress


def test_the_time_left_ignores_the_wait_for_the_first_job(capsys, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    with shown_progress() as report:
        for clock[0], words, loss in [(0, 0, None), (100, 10, 4.0), (101, 1_010, 3.0)]:
            report(Progress("Training", words, 61_010, (1, 2), loss))
    assert capsys.readouterr().err.splitlines() == [
        "Training: epoch 1/2, loss 4.000",
        "Training: epoch 1/2, 1,000 words/s, loss 3.000, 0:01:00 left",
    ]
