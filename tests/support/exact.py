"""Least squares in exact rational arithmetic: the oracle for the stored float64 data."""

import numpy as np
from flint import fmpq, fmpq_mat


def rational(array):
    array = np.asarray(array, dtype=np.float64)
    array = array.reshape(len(array), -1)
    return fmpq_mat(*array.shape, [fmpq(*value.as_integer_ratio()) for value in array.ravel().tolist()])


def exact_solution(X, y):
    """The least-norm minimiser, rounded to float64. Only exact dependencies lower the rank."""
    A = rational(X)
    gram, moment = A.transpose() * A, A.transpose() * rational(y)
    if gram.rank() == gram.nrows():
        coef = gram.solve(moment)
    else:
        echelon, rank = gram.rref()
        row_space = fmpq_mat(echelon.tolist()[:rank])
        coef = row_space.transpose() * (row_space * gram * row_space.transpose()).solve(row_space * moment)
    return rounded(coef).reshape(gram.nrows(), *np.shape(y)[1:])


def digits(X, coef, exact):
    """Correct digits of `coef` in the column-scaled norm, at most 16."""
    X = np.asarray(X, dtype=np.float64)
    largest = np.abs(X).max(axis=0)
    norms = largest * np.linalg.norm(X / np.where(largest > 0, largest, 1), axis=0)
    error, size = norms * (coef - exact).T, norms * exact.T
    unit = np.abs(size).max()
    return -np.log10(max(np.linalg.norm(error / unit) / np.linalg.norm(size / unit), 1e-16))


def coefficient_digits(X, y, coef, basis=None):
    """The digits of the worst coefficient, against its own size or the residual's norm, for unit columns.

    With a basis, they are those of the coefficients on these columns that give the same fitted values as `coef`.
    """
    X = np.asarray(X, dtype=np.float64)
    columns = X if basis is None else X[:, basis]
    B, b = rational(columns), rational(y)
    gram = B.transpose() * B
    best = gram.solve(B.transpose() * b)
    error = gram.solve(B.transpose() * (rational(X) * rational(coef))) - best
    residual = np.linalg.norm(rounded(b - B * best), axis=0)
    norms = np.linalg.norm(columns, axis=0)[:, None]
    scales = np.maximum(norms * np.abs(rounded(best)), residual)
    return -np.log10(max((norms * np.abs(rounded(error)) / scales).max(), 1e-16))


def rounded(matrix):
    values = [int(value.p) / int(value.q) for value in matrix.entries()]
    return np.reshape(values, (matrix.nrows(), matrix.ncols()))
