"""Refine the least-norm solution within the row space of X, at a cost that does not grow with the dependent columns.

It is the one minimiser in the row space, so it satisfies both `X'(y - X w) = 0` and `w = X'X v` for some v. Refining w
and v together takes two fits in each pass. An approximation of X'X, from pivoted Cholesky or from the SVD, only finds
their corrections, so its own rounding errors do not limit the digits.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm

from ..arrays import EPS, Array, Sparse, is_sparse
from ..kernels.double_double import NO_TARGET, merge_sums
from ..kernels.objective import intercept_sensitivity
from ..kernels.pivoted_cholesky import pivoted_cholesky
from ..kernels.refinement import refinement_loop
from ..kernels.runtime.threads import over_rows
from ..kernels.thin_products import times, times_transpose
from ..linalg.factor import full_rank_factor
from ..linalg.make_solution import coef_sizes, make_solution, rank_message, relative
from ..linalg.min_norm import MAX_FIT_LOSS, MAX_RESIDUAL_GROWTH, relative_intercept_errors
from ..linalg.problem import LeastSquares, double_double, without_targets
from ..linalg.rank import max_full_rank_cond, negligible_share
from ..linalg.row_space import NullProbes, RowSpace
from ..solution import Solution

# With the condition c for unit columns, and columns whose norms differ by a ratio r, the rounding of a pass leaves an
# error of about `(eps c r)^2`. This is the limit of `c r`.
_MAX_COND = 1e8
# A pass shrinks the error by about `eps c^2 r` with Cholesky's factor, and by `eps c r` with the SVD.
_MAX_CONTRACTION = 2e-4
# The error that a step leaves is taken to be this many times what the contraction gives. The tests check it.
_SAFETY_FACTOR = 1e3
_MAX_PASSES = 9
# A block of rows of a wider X would no longer stay in cache during a pass.
_MAX_WIDE_COLS = 5000
# Rounding the Gram matrix leaves a dependent column less than this share of its squares, on a pivoted basis.
_DEPENDENT_PIVOT = 1e-12
# With three probes, a singular value at 10 times the limit is missed once in a million times: see `NullProbes`.
_PROBES = 3


def _unchanged(vectors: Array) -> Array:
    return vectors


class _Approximation(NamedTuple):
    """`B'H B`, close to X'X, as in `RowSpace`.

    Attributes:
        moments: `(X'y)'`.
        norms: What the columns are divided by when the rank is decided.
        from_gram: B comes from pivoted Cholesky. Then it has yet to be shown that X has B's rank.
    """

    B: Array | Sparse
    moments: Array
    norms: Array
    from_gram: bool
    inverse_h: Callable[[Array], Array] = _unchanged


def from_gram(problem: LeastSquares) -> Solution | None:
    """None unless X is well-conditioned but for dependencies that hold to float64's rounding."""
    is_by_rows = problem.rows < problem.cols and problem.is_plain
    approximation = _from_gram_of_rows(problem) if is_by_rows else _from_gram_of_columns(problem)
    if approximation is None:
        return None
    message = rank_message(approximation.B.shape[0], problem.X.shape)
    return _refine(problem, approximation, route="gram", message=message)


def from_svd(problem: LeastSquares, **fields: Any) -> Solution | None:
    """None if the units, the condition or the width call for a basis instead. `fields` go into the `Solution`."""
    spectrum = problem.spectrum
    if not _may_converge(problem, spectrum.cond, from_gram=False):
        return None
    B = spectrum.values[:, None] * spectrum.right * (spectrum.norms * (problem.col_norms > 0))
    moments = np.einsum("ik,ij->kj", problem.reduced[:, problem.cols :], problem.reduced[:, : problem.cols])
    return _refine(problem, _Approximation(B, moments, spectrum.norms, from_gram=False), **fields)


def _from_gram_of_columns(problem: LeastSquares) -> _Approximation | None:
    found = _pivoted_factor(problem, problem)
    if found is None:
        return None
    return _Approximation(found[0], problem.gram[problem.cols :], problem.safe_norms, from_gram=True)


def _from_gram_of_rows(problem: LeastSquares) -> _Approximation | None:
    """With `X X' = L L'`, the rows are `X = C B` for the pivots' rows B and `C = L L[pivots]^-1`. So H is C'C."""
    problem.compute_norms()
    found = _pivoted_factor(problem, problem.transposed)
    if found is None:
        return None
    L_t, pivots = found
    triangle_t = L_t.take(pivots, axis=1)
    columns = without_targets(L_t.T)
    factor = full_rank_factor(columns)
    if factor is None or columns.is_rescaled:
        return None

    def inverse_h(vectors: Array) -> Array:
        return times(factor.solve(times_transpose(vectors, triangle_t)), triangle_t)

    moments = problem.Y.T @ problem.X if problem.is_sparse else np.einsum("ik,ij->kj", problem.Y, problem.X)
    return _Approximation(
        problem.X[pivots].astype(np.float64, copy=False), moments, problem.safe_norms, True, inverse_h
    )


def _pivoted_factor(problem: LeastSquares, side: LeastSquares) -> tuple[Array, Any] | None:
    """Factorise the Gram matrix of X or of its transpose. None unless its rank falls short, with a good condition."""
    gram = side.gram[: side.cols]
    if side.is_rescaled or not _may_converge(problem, 1.0, from_gram=True):
        return None
    factor, pivots = pivoted_cholesky(gram, _DEPENDENT_PIVOT)
    if not 0 < len(pivots) < side.cols:
        return None
    # The last pivot shows a poor condition sooner than the estimates do.
    cond = side.norms[pivots[-1]] / factor[-1, pivots[-1]]
    return (factor, pivots) if _may_converge(problem, cond, from_gram=True) else None


def _may_converge(problem: LeastSquares, cond: float, *, from_gram: bool) -> bool:
    """Whether the width, the units and this condition for unit columns suit the route."""
    is_too_wide = not problem.is_sparse and problem.cols > max(problem.rows, _MAX_WIDE_COLS)
    if problem.is_rescaled or not problem.col_norms.any() or is_too_wide:
        return False
    ratio = norm_ratio(problem.col_norms)
    return cond * ratio <= _MAX_COND and _tilt(cond, from_gram) * ratio <= _MAX_CONTRACTION


def _tilt(cond: float, from_gram: bool) -> float:
    """The angle by which rounding turns the row space of B from that of X, for unit columns."""
    return EPS * cond * cond if from_gram else EPS * cond


def norm_ratio(norms: Array) -> float:
    """The largest norm over the least that is not zero."""
    return float(norms.max() / norms.min(where=norms > 0, initial=np.inf))


def _refine(problem: LeastSquares, approximation: _Approximation, **fields: Any) -> Solution | None:
    B, _, norms, is_from_gram, inverse_h = approximation
    rank = B.shape[0]

    def factorise(start: int, stop: int) -> list[RowSpace | None]:
        return [RowSpace.of(_divided(B, norms) if i == 0 else B, inverse_h) for i in range(start, stop)]

    # One thread for each is faster than two threads for one after the other.
    unit, user = (space for spaces in over_rows(factorise, 2, rank * rank * problem.cols / 4) for space in spaces)
    if unit is None or user is None or not _may_converge(problem, unit.cond, from_gram=is_from_gram):
        return None
    if is_from_gram and not _is_above_cutoff(problem, unit):
        return None
    fits = _Fits(problem, approximation, unit, user)
    n_probes = _PROBES if is_from_gram else 0
    probes = NullProbes(unit, norms, n_probes, negligible_share(problem.cutoff) * max(unit.sigma_max, 1))
    n_fits = 2 * problem.n_targets
    targets = np.append(problem.target_columns, np.full(problem.n_targets + n_probes, NO_TARGET))

    def gradient() -> Array:
        if fits.are_finished:
            return problem.gradient(targets[n_fits:], probes.vectors, 0)
        return problem.gradient(targets, np.concatenate([fits.w_and_v, probes.vectors], axis=1), n_fits)

    def leak_errors() -> Array:
        """Dependencies that hold only to rounding leave a gradient of `dropped |r|` in the null space.

        Since B is turned, a share of it passes through `(X'X)^+`.
        """
        dropped = probes.dropped if is_from_gram else problem.spectrum.discarded
        leak = 16 * _tilt(unit.cond, is_from_gram) * norm_ratio(problem.col_norms) * dropped * unit.inverse_norm**2
        return fits.relative_errors(leak * fits.residual_norms)

    def step(sums: Array) -> bool:
        previous = probes.dropped
        probes.measure(sums[0, sums.shape[1] - n_probes :, :-1])
        if not fits.are_finished:
            fits.step(sums[:, :n_fits])
        is_leak_known = not n_probes or probes.dropped >= previous / 2 or leak_errors().max() < problem.tolerance
        if probes.have_failed or (probes.are_null and is_leak_known and fits.are_finished):
            return True
        probes.step()
        return False

    passes, finished = refinement_loop(gradient, (), step, (), _MAX_PASSES)
    if not (finished and probes.are_null):
        return None
    coef_dd, errors = fits.w_and_v[:, : problem.n_targets], fits.errors + leak_errors()
    if is_from_gram:
        # In different units, the least norm can have large terms that cancel, and then spoil the fit.
        fit_losses = (probes.dropped + EPS) * norm(coef_dd[0] * norms, axis=1)
        fits_well = fit_losses <= MAX_RESIDUAL_GROWTH * fits.residual_norms + MAX_FIT_LOSS * problem.y_norms
        if not (errors.max() < problem.acceptable_error and fits_well.all()):
            return None
    return make_solution(problem, coef_dd, errors, rank=rank, iterations=passes, **({"cond": unit.cond} | fields))


def _divided(B: Any, norms: Array) -> Array | Sparse:
    return type(B)((B.data / norms[B.indices], B.indices, B.indptr), shape=B.shape) if is_sparse(B) else B / norms


def _is_above_cutoff(problem: LeastSquares, space: RowSpace) -> bool:
    """Whether all singular values of B surely count towards the rank, relative to the norms before centring."""
    is_used = problem.col_norms > 0
    least_spread = (problem.col_norms[is_used] / problem.given_norms[is_used]).min()
    # No singular value of unit columns is above the root of their number.
    return bool(math.sqrt(problem.cols) * space.inverse_norm < max_full_rank_cond(problem.cutoff) * least_spread)


class _Fits:
    """w and v for each target.

    Attributes:
        w_and_v: `(2, 2 * n_targets, cols)` in double-double: w for each target, and then v for each.
        errors: Estimates of the relative error of each w.
    """

    errors: Array
    residual_norms: Array
    are_finished = False

    def __init__(self, problem: LeastSquares, approximation: _Approximation, unit: RowSpace, user: RowSpace) -> None:
        """`unit` is the row space for unit columns, and `user` that in the user's units."""
        self._problem, self._norms = problem, approximation.norms
        self._unit, self._user = unit, user
        self.w_and_v = double_double(self._corrections(approximation.moments, np.zeros(approximation.moments.shape)))
        self._step_norms = norm(self.w_and_v[0, : problem.n_targets], axis=1)

    def step(self, sums: Array) -> None:
        """Correct w and v from a pass at them."""
        problem, k = self._problem, self._problem.n_targets
        # The fit of v has a target of zeros, so its gradient is `-X'X v`.
        mismatch = sums[:, k:, :-1].copy()
        merge_sums(mismatch, self.w_and_v[:, :k].copy())
        steps = self._corrections(sums[0, :k, :-1], mismatch[0])
        merge_sums(self.w_and_v, double_double(steps))
        self.residual_norms = np.sqrt(sums[0, :k, -1])

        # A step leaves the contraction times its own size. The ratio of successive steps measures that, and from one
        # step to the next an error in v can grow by `c^2 r` on its way to w. The step itself overstates what is left.
        step_norms = norm(steps[:k], axis=1) + norm(mismatch[0], axis=1)
        least_contraction = EPS * self._unit.cond**2 * norm_ratio(problem.col_norms)
        contractions = _SAFETY_FACTOR * np.maximum(relative(step_norms, self._step_norms), least_contraction)
        rounding = (EPS * self._unit.cond * norm_ratio(problem.col_norms)) ** 2
        errors = self.relative_errors(problem.col_norms.max() * step_norms)
        self.errors = errors * np.minimum(contractions, 1) + np.minimum(errors, 16 * rounding)
        self._step_norms = step_norms
        self.are_finished = bool(self.errors.max() < problem.tolerance)

    def relative_errors(self, errors: Array) -> Array:
        """From the norms of errors for unit columns, the relative errors of w and of the intercept."""
        problem, coef_dd = self._problem, self.w_and_v[:, : self._problem.n_targets]
        of_coef = relative(errors, coef_sizes(problem, coef_dd[0] * problem.col_norms))
        if problem.terms is None or not problem.objective.intercept:
            return of_coef
        sensitivity = intercept_sensitivity(problem.terms, np.arange(problem.cols), problem.col_norms)
        return np.maximum(of_coef, relative_intercept_errors(problem, coef_dd, errors * sensitivity))

    def _corrections(self, gradient: Array, mismatch: Array) -> Array:
        """With `mismatch = w - X'X v`, solve `X'X dw = gradient` and `X'X dv = dw + mismatch`.

        The first gives `B dw`. The second says that `dw + mismatch = B'a` for some a, and that `H B dv = a`. The
        gradient's coordinates and dv are found for unit columns, as by the truncated SVD, and so suit any units.
        """
        unit, user = self._unit, self._user
        a = user.solve(unit.inverse_h(unit.coordinates(gradient / self._norms)) + user.times(mismatch))
        return np.vstack([user.combine(a) - mismatch, unit.preimage(a) / self._norms])
