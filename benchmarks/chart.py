"""Draws docs/quality.svg from the results of texts.py."""

import json

import matplotlib.pyplot as plt

from measuring import RESULTS

LABELS = {"taught": "wordkin, taught", "own text": "wordkin, own text", "teacher": "The teacher"}
PANELS = {
    ("cranfield", "bare"): "Search: Cranfield, nDCG@10",
    ("banking77", "precision at 10"): "Same intent: Banking77, precision at 10",
}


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
        axes.set(xscale="log", xlabel="New texts a second, on one core")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.15, 0.12)
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wordkin", "font.size": 10}
quality().savefig(RESULTS.parents[1] / "docs/quality.svg", metadata={"Date": None, "Creator": None})
