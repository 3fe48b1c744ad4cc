"""The default solver: the cheapest route whose answer can be shown to be right."""

import numpy as np
from numpy.linalg import norm

from .answers import answer, rank_remark, vouched
from .arrays import RANK_CUTOFF, SIZE_FLOOR, Array, Matrix, Sparse, to_dense
from .catalogue import unknown
from .factors import Factor, Spectrum, full_rank_factor, gram_basis_factor, gram_factor, qr_factor
from .kernels.correction import GOAL, SURELY_FULL_RANK, row_bound
from .kernels.panel import layout
from .kernels.small import solve_small
from .least_norm import Dependencies, least_norm
from .refinement import refine, refine_wide
from .rows import Rows, SparseRows, rows_of
from .solution import Solution

# Up to this many multiplications a second thread gains less than staying in compiled code does.
_SMALL_WORK = 1.5e7
# A sparse X is factorised while the dense factor takes seconds.
_MOST_SPARSE_COLS = 5000
_MOST_SPARSE_WIDE_ENTRIES = 25e6
# Scaling rows does nothing for columns in unlike units. Past this error, the route that scales those does better.
_WIDE_ERROR = 3e-14
# Cholesky does not pivot. A basis that makes the step to the least norm cancel more is replaced by the SVD's.
_MOST_CANCELLATION = 30
_ROUTES = {True: "gram", False: "qr"}


def auto(X: Matrix | Sparse, y: Array, route: str | None = None) -> Solution:
    """Factorise as cheaply as the condition allows, then refine with residuals in doubled precision.

    Choose it unless you are studying another method. Where the minimiser is not unique it returns the one of least
    norm. The solution tells the route, the rank, the condition, and the digits that the error bound vouches for.

    Args:
        route: "qr" passes over the Gram matrix, for an answer that owes nothing to it.
    """
    if route not in (None, "qr"):
        raise ValueError(unknown("route", str(route), ["qr"]))
    if route is None and type(X) is np.ndarray and (solution := _small(X, y)):
        return solution
    rows = rows_of(X, y)
    wide = rows.count < rows.cols
    if isinstance(rows, SparseRows):
        if _too_large_to_factorise(rows):
            from .large_sparse import solve_large_sparse

            return solve_large_sparse(rows)
        rows = Rows(to_dense(X), y) if wide else rows
    if route is None and (solution := _by_rows(rows) if wide else _by_gram(rows)):
        return solution
    return solve_by_qr(rows)


def solve_by_qr(rows: Rows) -> Solution:
    """The route that always works: QR, and the SVD of its triangle if the rank is in doubt."""
    if rows.count >= rows.cols and (factor := qr_factor(rows)):
        return _full_rank(rows, factor)
    spectrum = Spectrum.of(rows)
    if spectrum.rank == 0:
        zeros = np.zeros((rows.width - rows.cols, rows.cols))
        return answer(rows, zeros, np.zeros(1), message=rank_remark(0, rows), rank=0, route="svd")
    facts = {"route": "svd", "cond": spectrum.cond, "message": rank_remark(spectrum.rank, rows, spectrum.ambiguous)}
    return _on_basis(rows, spectrum.factor(rows), facts)[0]


def _too_large_to_factorise(rows: SparseRows) -> bool:
    if rows.count < rows.cols:
        return bool(rows.count * rows.cols > _MOST_SPARSE_WIDE_ENTRIES)
    return bool(rows.cols > _MOST_SPARSE_COLS)


def _small(X: Matrix, y: Array) -> Solution | None:
    rows, cols = X.shape
    wide = rows < cols
    rank = rows if wide else cols
    k = y.size // rows
    if rows * cols * (rank + 32 * k) > _SMALL_WORK:
        return None
    coef = np.empty((k, cols))
    passes, from_gram, cond, error = solve_small(layout(X.T if wide else X), layout(y), max(rows, cols), wide, coef)
    # The general route bounds a wide problem's error more tightly.
    if passes == 0 or (wide and not error < 4 * GOAL):
        return None
    shaped = coef[0] if y.ndim == 1 else coef.T
    return Solution(shaped, rank=rank, iterations=passes, route=_ROUTES[from_gram], cond=cond, digits=vouched(error))


def _by_gram(rows: Rows) -> Solution | None:
    if factor := gram_factor(rows):
        return _full_rank(rows, factor)
    if factor := gram_basis_factor(rows):
        facts = {"route": "gram", "cond": factor.cond, "message": rank_remark(len(factor.basis), rows)}
        solution, sound = _on_basis(rows, factor, facts)
        if sound:
            return solution
    return None


def _full_rank(rows: Rows, factor: Factor) -> Solution:
    fits = refine(rows, factor)
    facts = {"rank": rows.cols, "iterations": fits.passes, "route": _ROUTES[factor.from_gram], "cond": factor.cond}
    return answer(rows, fits.coef, _relative(fits.errors, fits.sizes), **facts)


def _on_basis(rows: Rows, factor: Factor, facts: dict[str, object]) -> tuple[Solution, bool]:
    """The least-norm solution, and whether the basis served: it spans the other columns, and little cancelled."""
    k = rows.width - rows.cols
    fits = refine(rows, factor)
    known = Dependencies(factor.basis, factor.dependent, fits.coef[k:], fits.errors[k:])
    # A bound on the singular values that are taken for zero.
    leak = float(norm(fits.misfits[k:] / rows.units[factor.dependent]))
    # Where a dependency holds only to rounding, truncating the SVD tilts the range a little differently.
    tilt = leak * factor.inverse * (fits.sizes[:k] + factor.inverse * fits.misfits[:k])
    coef, errors = least_norm(rows, known, fits.coef[:k], fits.errors[:k] + tilt)
    sizes = np.maximum(norm(coef * rows.norms[: rows.cols], axis=1), SIZE_FLOOR * rows.norms[rows.cols :])
    terms = np.abs(coef[:, known.dependent]) @ np.abs(known.weights) * factor.norms
    sound = leak < RANK_CUTOFF * factor.largest / 3 and (norm(terms, axis=1) <= _MOST_CANCELLATION * sizes).all()
    facts = facts | {"rank": len(factor.basis), "iterations": fits.passes}
    return answer(rows, coef, _relative(errors, sizes), **facts), bool(sound)


def _by_rows(rows: Rows) -> Solution | None:
    """A wide problem whose rows are surely independent."""
    X, y = rows.X, rows.y
    norms = np.sqrt(np.einsum("ij,ij->j", X, X, dtype=np.float64))
    sizes = np.abs(y).max(axis=0)
    # Extreme values, NaN and inf are left to the general route, which scales the columns and names a bad cell.
    if not (norms.max() < 1e50 and sizes.max() < 1e50):
        return None
    transposed = Rows(X.T, np.empty((rows.cols, 0)))
    factor = full_rank_factor(transposed)
    if factor is None or transposed.exponents.any() or sizes.min() < 1e-50:
        return None
    amplified = row_bound(factor.norms, norms.max(), factor.inverse, rows.cols)
    if not amplified < SURELY_FULL_RANK:
        return None
    fits = refine_wide(transposed, factor, y.T, GOAL / amplified)
    errors = fits.errors * norms.max() / norm(fits.coef * norms, axis=1)
    if not errors.max() < _WIDE_ERROR:
        return None
    facts = {"rank": rows.count, "iterations": fits.passes, "route": _ROUTES[factor.from_gram], "cond": factor.cond}
    return answer(rows, fits.coef, errors, **facts)


def _relative(errors: Array, sizes: Array) -> Array:
    return errors / np.where(sizes > 0, sizes, 1)
