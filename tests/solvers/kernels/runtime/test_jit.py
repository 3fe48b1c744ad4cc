"""With a numba later than any that was tested, the solvers work without its private interfaces."""

import re
from pathlib import Path

from fresh import run_python
from trial_kernel import TrialKernel

SOLVERS = Path(__file__).parents[4] / "solvers"
# Makes numba seem later, and importing the module that uses its private interfaces an error.
LATER_NUMBA = """
import sys, numba
numba.__version__ = "0.99.0"
sys.modules["lsqbench.solvers.kernels.runtime.numba_internals"] = None
"""


def test_a_later_numba_solves_and_says_why_it_compiles(tmp_path):
    code = f"""
import logging, pathlib, numpy as np, lsqbench
from lsqbench.solvers.kernels.runtime.jit import offer_cache
logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
offer_cache(pathlib.Path({str(tmp_path)!r}))
X = np.random.default_rng(0).standard_normal((50, 3))
print(np.allclose(lsqbench.solve(X, X @ [1, 2, 3], "lsqr").coef, [1, 2, 3]))
"""
    notice, is_right = run_python(LATER_NUMBA + code, NUMBA_CACHE_DIR=str(tmp_path)).splitlines()
    assert is_right == "True"
    assert "no cache for numba 0.99.0" in notice
    assert not list(tmp_path.iterdir())


def test_a_later_numba_never_loads_stale_code(tmp_path):
    """numba's own cache would miss this edit, which is outside the kernel's file."""
    trial = TrialKernel(tmp_path)
    assert trial.run(LATER_NUMBA) == "1112 compiled"
    trial.edit("called.py", "1000", "2000")
    assert trial.run(LATER_NUMBA) == "2112 compiled"


def test_only_the_runtime_imports_numba_and_only_one_module_its_private_parts():
    def files_with(pattern):
        return {file for file in SOLVERS.rglob("*.py") if re.search(pattern, file.read_text("utf-8"), re.MULTILINE)}

    runtime = SOLVERS / "kernels" / "runtime"
    assert {file.parent for file in files_with(r"^\s*(from|import) (numba|llvmlite)")} == {runtime}
    # numba documents its events, although they lie in `core`.
    assert files_with(r"numba\.core(?! import event$)") == {runtime / "numba_internals.py"}


def test_compiling_leaves_the_garbage_collector_as_it_was(tmp_path):
    code = """
import gc, numba, numpy as np
from lsqbench.solvers.kernels.storage import raw_matrix
raw_matrix(np.ones(3))
print(gc.isenabled())
try:
    raw_matrix("no array")
except numba.TypingError:
    print(gc.isenabled())
gc.disable()
raw_matrix(np.ones((3, 3)))
print(gc.isenabled())
"""
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)).split() == ["True", "True", "False"]
