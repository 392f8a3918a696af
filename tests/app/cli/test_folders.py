import json

import numpy as np


def test_info_describes_and_verifies(cli, model_folder, model):
    run = cli("info", model_folder, "--verify")
    assert all(fact in run.out for fact in (model.id, "38 words x 24", "algorithm=skipgram", "exact"))
    assert "match their checksums" in run.err


def test_rollback_and_index(cli, publish, tmp_path):
    first, _ = (publish(tmp_path, [word, "x"], np.eye(2)) for word in "ab")
    assert "recall@10 1.000" in cli("index", tmp_path).out
    assert first.id in cli("rollback", tmp_path).out
    assert json.loads(cli("info", tmp_path, "--json").out)["model_id"] == first.id
