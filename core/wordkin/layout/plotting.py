"""Drawing a word map as a picture file."""

import contextlib
import logging
import warnings
from pathlib import Path

import numpy as np
import regex

from wordkin.errors import InputError
from wordkin.formats.destination import atomic_output, require_replaceable
from wordkin.layout.word_map import WordMap
from wordkin.support.lazy import require

_log = logging.getLogger(__name__)

_INCHES = 12, 12
_DOTS_PER_INCH = 150
_LONGEST_LABEL = 30
_FEW_WORDS = 300
_UNFIT = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff]")


def check_picture(path: Path, model: Path | None = None) -> None:
    """Refuse a bad path before the layout, which takes a while."""
    require("matplotlib", "Plotting")
    if path.suffix.lower() not in (".png", ".svg") or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a .png or .svg file, in a folder that exists.")
    require_replaceable(path, model)


def plot(layout: WordMap, path: Path) -> None:
    """Draw a map into a file. Frequent words are labelled first, the very commonest last, and none over another."""
    check_picture(path)
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    few = len(layout.words) <= _FEW_WORDS
    kind = path.suffix.lower()[1:]
    # An SVG takes its viewer's fonts.
    fonts = _fonts_for(set("".join(map(_label, layout.words)))) if kind == "png" else ["sans-serif"]
    with (
        rc_context({"font.family": fonts, "svg.fonttype": "none", "text.parse_math": False, "text.usetex": False}),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure = Figure(_INCHES, _DOTS_PER_INCH)
        renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
        axes = figure.add_axes((0.02, 0.07, 0.96, 0.91))
        dots = []
        for group, cluster in enumerate(layout.clusters):
            xs, ys = layout.places[layout.groups == group].T
            dots.append(axes.scatter(xs, ys, s=40 if few else 14, c=cluster.colour, alpha=0.75, lw=0))
        if len(dots) > 1:
            names = [", ".join(map(_label, cluster.words)) for cluster in layout.clusters]
            figure.legend(dots, names, loc="lower center", ncols=4, frameon=False, markerscale=1 if few else 2.5)
        axes.set_axis_off()
        axes.set_aspect("equal", "datalim")
        figure.draw_without_rendering()
        taken = np.empty((0, 4))
        for row in np.roll(range(len(layout.words)), -(len(layout.words) // 50)):
            x, y = layout.places[row]
            at = axes.transData.transform((x, y)) + np.array([0, 12])
            if ((taken[:, :2] < at) & (at < taken[:, 2:])).all(axis=1).any():
                continue
            offset, size = ((0, 4), 11) if few else ((0, 2), 8)
            word = _label(layout.words[row])
            label = axes.annotate(word, (x, y), offset, textcoords="offset points", ha="center", size=size)
            box = label.get_window_extent(renderer).padded(1 if few else 7).extents
            if ((taken[:, :2] < box[2:]) & (box[:2] < taken[:, 2:])).all(axis=1).any():
                label.remove()
            else:
                taken = np.vstack([taken, box])
        with atomic_output(path) as file:
            figure.savefig(file, format=kind)
    if kind == "png" and any("missing from" in str(warning.message) for warning in caught):
        _log.warning("Every font here lacks some of these letters. Write an .svg, which takes its viewer's fonts.")


def _fonts_for(letters: set[str]) -> list[str]:
    """Name matplotlib's own font, and then whichever installed ones are needed for the letters that it lacks."""
    from matplotlib import font_manager

    # The font of last resort has a box for every letter.
    installed = [font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort")]
    regular = [font for font in installed if (font.style, font.weight) == ("normal", 400)]
    regular.sort(key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name))
    names = ["DejaVu Sans"]
    lacking = set(map(ord, letters))
    for font in regular:
        if not lacking:
            break
        # matplotlib's list may name a file that has since been removed.
        with contextlib.suppress(OSError, RuntimeError):
            if held := lacking & font_manager.get_font(font.fname).get_charmap().keys():
                names.append(font.name)
                lacking -= held
    return names


def _label(word: str) -> str:
    return _UNFIT.sub("\ufffd", word if len(word) <= _LONGEST_LABEL else word[: _LONGEST_LABEL - 1] + "…")
