"""What `solve` refuses, `load` refuses too."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lsqbench

X, Y = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([3.0, 5, 7])
OUT_OF_RANGE = scipy.sparse.csc_array(([1.0, 1], [0, 10**9], [0, 1, 2]), shape=(3, 2))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame(X), pd.Series(Y)[::-1], "same index labels in another order"),
        (OUT_OF_RANGE, Y, "X is not a valid CSC matrix"),
        (X, OUT_OF_RANGE, "y is not a valid CSC matrix"),
        (list(np.ma.masked_equal(X, 2)), Y, "masked in row 2, column 1"),
        (np.array([[1.0, 0], [1, np.datetime64("NaT", "s")], [1, 2]], object), Y, "must hold real numbers"),
    ],
)
def test_a_flaw_that_conversion_would_hide_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        lsqbench.load((X, y))
