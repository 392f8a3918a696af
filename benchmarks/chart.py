"""Draws docs/speed.svg from the results of training.py, and docs/quality.svg from those of texts.py."""

import json

import matplotlib.pyplot as plt

from measuring import RESULTS

JOBS = {"skipgram": "Skip-gram", "cbow": "CBOW", "fasttext": "fastText", "glove": "GloVe"}
LABELS = {"taught": "wordkin, taught", "own text": "wordkin, own text", "teacher": "The teacher"}
PANELS = {
    ("cranfield", "bare"): "Search: Cranfield, nDCG@10",
    ("banking77", "precision at 10"): "Same intent: Banking77, precision at 10",
}


def speed() -> plt.Figure:
    measured = [
        row
        for part in ("gensim", "cbow", "fasttext")
        for row in json.loads((RESULTS / f"training-{part}.json").read_text())
    ]
    rows = [row for job in JOBS for row in measured if row["job"] == job]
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
    return figure


def quality() -> plt.Figure:
    scores, speeds = (json.loads((RESULTS / f"texts-{part}.json").read_text()) for part in ("quality", "speed"))
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.3), layout="constrained")
    for axes, ((name, measure), title) in zip(panels, PANELS.items(), strict=True):
        [score] = [row for row in scores if (row["set"], row["measure"]) == (name, measure)]
        [rate] = [row for row in speeds if row["set"] == name]
        for way in (*LABELS, "WordLlama", "Doc2Vec"):
            ours, point = way in ("taught", "own text"), (rate[way], score[way])
            axes.scatter(*point, s=55, color="#1f6feb" if ours else "#8c959f")
            shift, side = (-7, "right") if ours else (7, "left")
            axes.annotate(LABELS.get(way, way), point, (shift, 0), textcoords="offset points", ha=side, va="center")
        axes.set(xscale="log", xlabel="Texts a second, on one core")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.15, 0.12)
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wordkin", "font.size": 10}
for chart in (speed, quality):
    chart().savefig(RESULTS.parents[1] / "docs" / f"{chart.__name__}.svg", metadata={"Date": None, "Creator": None})
