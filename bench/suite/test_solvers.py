"""Every solver over sizes and datasets, a group a problem: `pytest bench`."""

import pytest

from lsqbench.solvers.catalogue import SOLVERS

pytestmark = pytest.mark.benchmark(max_time=0.05, min_rounds=5, min_time=1e-4)

# The digits that each kind of solver must reach where the data is well-conditioned.
DIGITS = {"auto": 14, "gd": 6, "svrg": 6, "sgd": 1.5, "sklearn-sgd": 1}
USUAL_DIGITS = 10
SHAPES = [(100, 20), (10_000, 20), (100_000, 20), (10_000, 5), (10_000, 100)]
every_solver = pytest.mark.parametrize("solver", SOLVERS)


@every_solver
@pytest.mark.parametrize(("rows", "cols"), SHAPES)
def test_size(lsq_benchmark, solver, rows, cols):
    lsq_benchmark(solver, "synthetic", rows=rows, cols=cols, cond=2, digits=DIGITS.get(solver, USUAL_DIGITS))


@every_solver
@pytest.mark.parametrize(
    "data", ["prices", "ames", "california", "synthetic[rows=2000,cond=1e4]", "synthetic[rows=2000,cond=1e8]"]
)
def test_data(lsq_benchmark, solver, data):
    lsq_benchmark(solver, data, digits=None)
