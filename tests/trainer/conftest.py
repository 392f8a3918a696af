import numpy as np
import pytest


@pytest.fixture(scope="session")
def finite_differences():
    def finite_differences(loss, array):
        gradient = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            up = loss()
            array[place] -= 1e-6
            gradient[place] = (up - loss()) / 1e-6
        return gradient

    return finite_differences
