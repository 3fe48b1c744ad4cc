"""NIST's Statistical Reference Datasets for linear least squares."""

import re

import numpy as np

from .problem import Problem
from .public import locate


def nist(*, set: str) -> Problem:
    """One of the eleven sets, with its certified coefficients."""
    text = locate(f"nist/{set}.dat").read_text("ascii")
    estimates = dict(re.findall(r"^\s+(B\d+)\s+(\S+)\s+\S+\s*$", text, re.MULTILINE))
    data = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:])
    y, X = data[:, 0].copy(), data[:, 1:].copy()
    if "B0" in estimates:
        is_polynomial = X.shape[1] == 1
        X = np.vander(X[:, 0], len(estimates), increasing=True) if is_polynomial else np.insert(X, 0, 1.0, axis=1)
    certified = np.array([float(estimate) for estimate in estimates.values()])
    return Problem(f"nist[set={set}]", X, y, columns=tuple(estimates), certified=certified)
