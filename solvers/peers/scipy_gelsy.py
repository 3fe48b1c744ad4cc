"""SciPy's least squares by QR with column pivoting."""

import scipy.linalg

from ..arrays import Array, Matrix
from ..solution import Solution


def scipy_gelsy(X: Matrix, y: Array) -> Solution:
    """Call `scipy.linalg.lstsq` with the driver `gelsy`, and without its optional scan for NaN."""
    coef, _, rank, _ = scipy.linalg.lstsq(X, y, lapack_driver="gelsy", check_finite=False)
    return Solution(coef, rank=int(rank))
