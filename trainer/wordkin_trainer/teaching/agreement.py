"""How well a taught table agrees with its teacher, on texts that it was not fitted to."""

import numpy as np

from wordkin.arrays import Floats

CORRELATION = "correlation with the teacher's cosines"
_NEIGHBOURS = 10


def agreement(ours: Floats, teachers: Floats, held_out: int) -> dict[str, float]:
    """Each of the first `held_out` unit rows is compared with all the later ones, by the table and by the teacher."""
    cosines = [rows[:held_out] @ rows[held_out:].T for rows in (ours, teachers)]
    if not all(map(np.ptp, cosines)):
        return {}
    nearest = (np.argpartition(-one, _NEIGHBOURS)[:, :_NEIGHBOURS].tolist() for one in cosines)
    shared = [len(set(first) & set(second)) for first, second in zip(*nearest, strict=True)]
    return {
        CORRELATION: round(float(np.corrcoef(cosines[0].ravel(), cosines[1].ravel())[0, 1]), 3),
        f"share of its {_NEIGHBOURS} nearest texts found": round(float(np.mean(shared)) / _NEIGHBOURS, 3),
        "texts": held_out,
    }
