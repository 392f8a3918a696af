"""Draws docs/speed.svg from the results of training.py."""

import json

import matplotlib.pyplot as plt

from measuring import RESULTS

JOBS = {"skipgram": "Skip-gram", "cbow": "CBOW", "fasttext": "fastText", "glove": "GloVe"}

measured = [
    row for peer in ("gensim", "fasttext") for row in json.loads((RESULTS / f"training-{peer}.json").read_text())
]
rows = [row for job in JOBS for row in measured if row["job"] == job]
plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wordkin", "font.size": 10}
figure, axes = plt.subplots(figsize=(7.5, 3.2), layout="constrained")
bars = axes.barh(
    [at + list(JOBS).index(row["job"]) / 2 for at, row in enumerate(rows)],
    [row["seconds"] for row in rows],
    color=["#1f6feb" if row["trainer"] == "wordkin" else "#afb8c1" for row in rows],
    tick_label=[f"{JOBS[row['job']]}, {row['trainer']}" for row in rows],
)
axes.bar_label(bars, [f"{row['seconds']:.0f} s, analogies {row['analogies']:.3f}" for row in rows], padding=4)
axes.set(xticks=[], xlim=(0, 1.4 * max(row["seconds"] for row in rows)))
axes.set_title("From text to model: 17M words, 100 dimensions, 2 cores", loc="left")
axes.invert_yaxis()
axes.tick_params(length=0)
axes.spines[:].set_visible(False)
figure.savefig(RESULTS.parents[1] / "docs" / "speed.svg", metadata={"Date": None, "Creator": None})
