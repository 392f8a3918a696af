import os
import platform
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from wordkin.support.engine import NUMPY

chance = np.random.default_rng(0)
for shape in chance.integers(1, 300, (40, 2)):
    matrix, rows = chance.standard_normal(shape, np.float32), chance.standard_normal((37, shape[0]), np.float32)
    together = NUMPY.dot(rows, matrix)
    assert np.allclose(together, rows @ matrix, atol=1e-3)
    assert np.array_equal(together, [NUMPY.dot(row[None], matrix)[0] for row in rows]), shape
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="These are the kernels of x86-64.")
@pytest.mark.parametrize("kernels", ["Nehalem", "Haswell"])
def test_a_rows_product_is_the_same_wherever_it_stands_on_other_processors_too(kernels):
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"OPENBLAS_CORETYPE": kernels}, check=True)
