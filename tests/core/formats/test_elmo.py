import json

import h5py
import numpy as np
import pytest

SENTENCE = ["The", "naïve", "date", "x" * 30, "."]


def by_the_book(path, tokens):
    """The top layer from a zero state, one token and one window at a time, straight from the file."""
    lstm, cnn = (json.loads(path.with_name("options.json").read_text())[part] for part in ("lstm", "char_cnn"))
    with h5py.File(path) as file:
        names = []
        file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        w = {name: file[name][...].astype(float) for name in names}

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    def word(ids):
        letters, x = w["char_embed"][[258, *ids[:18], 259, *[260] * (18 - len(ids))]], []
        for n, (width, _) in enumerate(cnn["filters"]):
            windows = [np.tensordot(letters[at : at + width], w[f"CNN/W_cnn_{n}"][0]) for at in range(21 - width)]
            x.extend(np.max(windows, axis=0) + w[f"CNN/b_cnn_{n}"])
        x = np.maximum(x, 0) if cnn["activation"] == "relu" else np.tanh(x)
        for high in ("CNN_high_0", "CNN_high_1"):
            g = sigmoid(x @ w[f"{high}/W_carry"] + w[f"{high}/b_carry"])
            x = g * np.maximum(x @ w[f"{high}/W_transform"] + w[f"{high}/b_transform"], 0) + (1 - g) * x
        return x @ w["CNN_proj/W_proj"] + w["CNN_proj/b_proj"]

    def read(xs, direction):
        for layer in range(2):
            at, c, h, ys = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell", np.zeros(10), np.zeros(6), []
            for x in xs:
                i, j, f, o = np.split(np.r_[x, h] @ w[f"{at}/W_0"] + w[f"{at}/B"], 4)
                most = [lstm[name] or np.inf for name in ("cell_clip", "proj_clip")]
                c = (sigmoid(f + 1) * c + sigmoid(i) * np.tanh(j)).clip(-most[0], most[0])
                h = ((sigmoid(o) * np.tanh(c)) @ w[f"{at}/W_P_0"]).clip(-most[1], most[1])
                ys.append(h + x if layer and lstm["use_skip_connections"] else h)
            xs = ys
        return xs

    words = [word(ids) for ids in ([256], *(token.encode() for token in tokens), [257])]
    return np.hstack([read(words, 0), read(words[::-1], 1)[::-1]])[1:-1]


@pytest.mark.parametrize(
    "options", [{}, {"use_skip_connections": False}, {"activation": "tanh", "cell_clip": None, "proj_clip": None}]
)
def test_from_a_zero_state_the_vectors_are_the_formulas(import_file, published, tmp_path, options):
    file = published(tmp_path, **options)
    [found] = import_file(file, "--zero-state").contextual([SENTENCE], "top")
    assert found.vectors == pytest.approx(by_the_book(file, SENTENCE), abs=1e-5)


def test_by_default_the_first_state_is_warm_and_part_of_the_id(import_file, published, tmp_path, elmo):
    cold = import_file(published(tmp_path), "--zero-state")
    assert cold.id != elmo.id
    assert not np.allclose(cold.contextual("Yes")[0].vectors, elmo.contextual("Yes")[0].vectors, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("v.txt", "<S>\n</S>\n<UNK>\nthe\n,\nDate\nthe\n"),
        ("v.txt", "\ufeffthe 90\r\n\r\n,\t80\r\nDate 7"),
        ("v.csv", 'word,count\nthe,90\n",",80\nDate,7\n'),
    ],
)
def test_a_vocabulary_gets_the_vectors_of_its_spellings(import_file, published, tmp_path, name, listed):
    (tmp_path / name).write_bytes(listed.encode())
    model = import_file(published(tmp_path), "--vocabulary", tmp_path / name)
    assert model.vocabulary.words() == ["the", ",", "Date"]
    assert model.vector("Date") == pytest.approx(model.contextual("Date", 0)[0].vectors[0, :6], abs=1e-6)


def test_the_published_pair_of_names_is_found(published, tmp_path, cli, elmo):
    published(tmp_path).rename(file := tmp_path / "elmo_small_weights.hdf5")
    (tmp_path / "options.json").rename(tmp_path / "other.json")
    assert "--options" in cli("import", file, "--out", tmp_path / "model").err
    assert cli("import", file, "--out", tmp_path / "named", "--options", tmp_path / "other.json").status == 0
    (tmp_path / "other.json").rename(tmp_path / "elmo_small_options.json")
    assert "ELMo x 12" in cli("import", file, "--out", tmp_path / "model").out
    assert elmo.id in cli("info", tmp_path / "model").out


def replaced(file, value):
    with h5py.File(file, "a") as stored:
        del stored["CNN_proj/b_proj"]
        value(stored, "CNN_proj/b_proj")


@pytest.mark.parametrize(
    ("options", "damage", "cause"),
    [
        ({"dim": 11}, None, r"has the shape \(12, 40\), and its options need \(12, 44\)"),
        ({"n_layers": 1}, None, "Cell1, which its options leave out"),
        ({"n_layers": 3}, None, "has no RNN_0"),
        ({"dim": "wide"}, None, "lstm.dim"),
        ({"dim": 100_000, "projection_dim": 100_000}, None, "are the most"),
        ({}, lambda file: file.with_name("options.json").write_text("<html>"), "not JSON"),
        ({}, lambda file: file.write_bytes(file.read_bytes()[:9_000]), "cut short"),
        ({}, lambda file: replaced(file, lambda f, at: f.create_dataset(at, data=[np.nan] * 6)), "NaN"),
        (
            {},
            lambda file: replaced(file, lambda f, at: f.create_dataset(at, (6,), "u1", external=[(file, 0, 6)])),
            "from another file",
        ),
    ],
)
def test_weights_that_cannot_be_used_are_refused_by_cause(import_file, published, tmp_path, options, damage, cause):
    file = published(tmp_path, **options)
    if damage:
        damage(file)
    with pytest.raises(SystemExit, match=cause):
        import_file(file)
    assert not (tmp_path / "imported").exists()
