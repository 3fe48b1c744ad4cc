"""Which solvers to try on a sparse problem, in order, from estimates of their time and memory.

How long conjugate gradients take cannot be known beforehand, and how long a factor takes is known only after steps that
themselves take time. So before each such step they may iterate for about as long as it would take. A wrong choice then
costs a small multiple of the right one. Times are in nanoseconds, on a machine on which only their ratios matter.
"""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress

from lsqbench.common.host import free_memory

from ..forks import IMPORTING
from ..linalg.conjugate_gradients import ConjugateGradients
from ..linalg.normal_solver import NormalSolver, UnsolvedError
from ..linalg.problem import LeastSquares
from ..linalg.sparse_problem import SparseLeastSquares

# A wider band takes longer, and more memory, than a general factor or conjugate gradients usually do.
MAX_BANDWIDTH = 48
# The iterations that conjugate gradients may take for one solve, at least and at most.
_MIN_ITERATIONS, _MAX_ITERATIONS = 50, 20_000
_ITERATIONS_TO_GIVE_UP = 15
# No factorisation is begun that would take longer than ten minutes. The augmented system's time is less sure.
_MAX_TIME, _MAX_AUGMENTED_TIME = 6e11, 1e11
# Past this, a minute, minimum degree gives way to COLAMD, whose factors are larger but whose time is near linear.
_MAX_MINIMUM_DEGREE_TIME = 6e10
# The augmented system takes about this many times as long as X'X, and has room for this many times its entries.
_AUGMENTED_TIME, _AUGMENTED_FILL = 50, 20
# For each entry of X'X or of Cholesky's factor. SuperLU keeps two triangles, with indices, and copies them to grow.
_BYTES_PER_ENTRY = 64
# Reading the free memory would take longer than factorising so few.
_FEW_ENTRIES = 1e6
# SuperLU counts the entries of its factors in 32 bits.
_MAX_ENTRIES = 5e8


def dense_time(problem: LeastSquares) -> float:
    """Estimate the time to form and factorise the dense Gram matrix of X's shorter side."""
    short, long = sorted((problem.rows, problem.cols))
    # The size of a sparse matrix counts its stored entries.
    return float(short**3 / 200 + 10 * short**2 + problem.X.size**2 / long)


def svd_time(problem: LeastSquares) -> float:
    """Estimate the time of the SVD of a dense copy of X."""
    short, long = sorted((problem.rows, problem.cols))
    return float(short**2 * long / 5)


def solvers_to_try(problem: SparseLeastSquares, n_targets: int, time_limit: float) -> Iterator[NormalSolver]:
    """Yield solvers, each made only once the one before has failed.

    Args:
        time_limit: That of the dense routes, or inf if the problem is too large for them.
    """
    return _Choice(problem, n_targets, time_limit).solvers()


class _Choice:
    def __init__(self, problem: SparseLeastSquares, n_targets: int, time_limit: float) -> None:
        self.problem = problem
        self.time_limit = time_limit
        # A probe and the targets go through two solves, in pairs.
        self.iteration_time = (problem.X.size + 10 * problem.cols + 60_000) * (1 + n_targets)
        self.last_cg: ConjugateGradients | None = None

    def solvers(self) -> Iterator[NormalSolver]:
        problem = self.problem
        bandwidth = problem.pattern.bandwidth
        band_entries = problem.cols * (bandwidth + 1)
        is_band = bandwidth <= MAX_BANDWIDTH and not len(problem.data_rows.shifted)
        if is_band and (band_entries < _FEW_ENTRIES or band_entries <= _max_entries()):
            with IMPORTING:
                from ..linalg.sparse_factors import BandFactor
            with suppress(UnsolvedError):
                yield BandFactor(problem)
            yield from self._augmented(band_entries, 100 * band_entries)
        else:
            yield from self._general()

    def _general(self) -> Iterator[NormalSolver]:
        problem = self.problem
        # Even without fill, ordering and factorising take this long.
        least_time = 10 * problem.pattern.products + 1500 * problem.cols
        yield from self._iterate(least_time)
        if least_time > self.time_limit:
            return
        if problem.pattern.longest_row > 10 * math.sqrt(problem.cols):
            # A dense row fills X'X, and leaves the augmented system sparse.
            yield from self._augmented(problem.X.size, 1500 * (problem.rows + problem.cols))
        elif min(problem.pattern.products, problem.cols**2) <= _max_entries():
            has_factorised = yield from self._by_ordering()
            if has_factorised:
                return
        if self.time_limit == math.inf and self._may_iterate():
            yield ConjugateGradients(problem, min(1000 + 60 * problem.cols, _MAX_ITERATIONS), gives_up_early=False)

    def _by_ordering(self) -> Generator[NormalSolver, None, bool]:
        """Yield what there is to try if X'X fits in memory. Returns whether a factor of it did too."""
        with IMPORTING:
            from ..linalg.sparse_factors import SparseFactor
            from ..linalg.sparse_ordering import GramGraph

        graph = GramGraph(self.problem.data_rows.sparse_gram())
        # Minimum degree is slow where the factor fills in, which takes a wide graph. This is its time on a random one.
        ordering_time = 20 * graph.width() ** 2
        method = "MMD_AT_PLUS_A" if ordering_time < _MAX_MINIMUM_DEGREE_TIME else "COLAMD"
        yield from self._iterate(min(ordering_time, _MAX_MINIMUM_DEGREE_TIME))
        ordering = graph.ordering(method, _max_entries())
        del graph
        if ordering is None:
            return False
        factor_time = 500 * self.problem.cols + 20 * ordering.entries + ordering.operations / 3
        yield from self._iterate(factor_time)
        if factor_time > min(self.time_limit, _MAX_TIME):
            return False
        # Where conjugate gradients stalled, it was on the shift, which this factor shares.
        if self._may_iterate():
            with suppress(UnsolvedError):
                yield SparseFactor(self.problem, ordering)
        entries = ordering.entries
        del ordering
        yield from self._augmented(entries, factor_time)
        return True

    def _iterate(self, time: float) -> Iterator[NormalSolver]:
        """Yield conjugate gradients for this long, unless that is too short, or little longer than they have had."""
        budget = max(min(time, self.time_limit) / self.iteration_time, _MIN_ITERATIONS)
        budget = min(budget, _MAX_ITERATIONS)
        # Giving up takes about this many iterations, which must not cost more than a dense factor.
        is_affordable = _ITERATIONS_TO_GIVE_UP * self.iteration_time < self.time_limit
        if is_affordable and self._may_iterate() and (self.last_cg is None or budget > 2 * self.last_cg.budget):
            self.last_cg = ConjugateGradients(self.problem, int(budget))
            yield self.last_cg

    def _may_iterate(self) -> bool:
        """Whether more iterations could help."""
        return self.last_cg is None or self.last_cg.is_exhausted

    def _augmented(self, gram_entries: float, gram_time: float) -> Iterator[NormalSolver]:
        """Yield the augmented system's factor, given the size and the time of that of X'X."""
        problem = self.problem
        system_entries = 2 * problem.X.size + 3 * problem.rows + problem.cols
        max_entries = min(_AUGMENTED_FILL * (gram_entries + system_entries), _max_entries())
        # Dense QR works on every row, so it takes longer than `time_limit`, which is for the Gram matrix.
        qr_time = self.time_limit + problem.rows * problem.cols**2 / 20
        if 2 * system_entries < max_entries and _AUGMENTED_TIME * gram_time < min(qr_time, _MAX_AUGMENTED_TIME):
            with IMPORTING:
                from ..linalg.sparse_factors import AugmentedFactor
            with suppress(UnsolvedError):
                yield AugmentedFactor(problem, max_entries)


def _max_entries() -> float:
    """The entries that a matrix or a factor may have, within half of the free memory."""
    return min(free_memory() / 2 / _BYTES_PER_ENTRY, _MAX_ENTRIES)
