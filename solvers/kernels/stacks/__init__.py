"""Solve `LANES` small problems at once, one in each lane of a vector, by Cholesky's factor and refinement.

Each number of the method is a vector here, so no lane is idle however few the columns are, and a NaN stays in its lane.
An intercept is one more unknown, after the coefficients. Its column of ones would be nearly parallel to any column with
a large mean, so the factor is that of `[X - shift, 1]`, where the shift is close to the columns' means.

`wide.py` alone takes one problem at a time.
"""
