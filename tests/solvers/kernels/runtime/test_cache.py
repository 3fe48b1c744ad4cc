"""Stored machine code is used only if it is whole and was compiled from the same source for the same CPU."""

import numpy as np
import pytest
from fresh import run_python
from trial_kernel import TrialKernel

from lsqbench.solvers.kernels.storage import raw_matrix

# Prints whether the answer is right, and whether its code came from the disk.
CALL = """
import numpy as np
from lsqbench.solvers.kernels.storage import raw_matrix
print(raw_matrix(np.ones(3))[1:] == (1, 8, 8, 8), bool(raw_matrix.stats.cache_hits))
"""
COMPILED, LOADED = "True False\n", "True True\n"
# The same for four signatures, so that one process can try several files.
FOUR_CALLS = """
import numpy as np
from lsqbench.solvers.kernels.storage import raw_matrix
sizes = [raw_matrix(np.ones(3, dtype))[-1] for dtype in (np.int8, np.int16, np.int32, np.int64)]
print(sizes, len(raw_matrix.stats.cache_hits))
"""


def stored(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file())


def with_a_bit_flipped(data):
    at = len(data) // 4
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def test_a_damaged_file_or_one_for_another_signature_is_replaced(tmp_path):
    def run():
        return run_python(FOUR_CALLS, NUMBA_CACHE_DIR=str(tmp_path))

    assert run() == "[1, 2, 4, 8] 0\n"
    emptied, truncated, flipped, swapped = stored(tmp_path)
    swapped.write_bytes(emptied.read_bytes())
    emptied.write_bytes(b"")
    truncated.write_bytes(truncated.read_bytes()[:-100])
    flipped.write_bytes(with_a_bit_flipped(flipped.read_bytes()))
    assert run() == "[1, 2, 4, 8] 0\n"
    assert run() == "[1, 2, 4, 8] 4\n"


def test_a_full_disk_costs_only_the_compiling(tmp_path):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert run_python(limit + CALL, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") == COMPILED
    assert stored(tmp_path) == []


def test_each_cpu_keeps_its_own_code_and_never_loads_the_others(tmp_path):
    def on_both():
        cpus = {}, {"NUMBA_CPU_NAME": "generic"}
        return [run_python(CALL, NUMBA_CACHE_DIR=str(tmp_path), **cpu) for cpu in cpus]

    assert on_both() == [COMPILED, COMPILED]
    assert on_both() == [LOADED, LOADED]
    first, second = stored(tmp_path)
    first_content = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(first_content)
    assert on_both() == [COMPILED, COMPILED]


def test_pytest_and_plain_python_share_the_code():
    """pytest rewrites the modules of a package that has a plugin."""
    assert raw_matrix(np.ones(3))[1:] == (1, 8, 8, 8)
    assert run_python(CALL) == LOADED


def test_an_edit_to_any_constant_or_function_in_a_kernel_compiles_it_again(tmp_path):
    trial = TrialKernel(tmp_path)
    assert trial.run() == "1112 compiled"
    assert trial.run() == "1112 loaded"
    trial.edit("origin.py", "1", "2")
    assert trial.run() == "1114 compiled"
    trial.edit("by_name.py", "10", "20")
    assert trial.run() == "1124 compiled"
    trial.edit("by_module.py", "100", "200")
    assert trial.run() == "1224 compiled"
    trial.edit("called.py", "1000", "2000")
    assert trial.run() == "2224 compiled"
    assert len(stored(trial.cache)) == 1


def test_a_stored_kernel_calls_another_that_was_compiled_again_under_a_new_symbol(tmp_path):
    trial = TrialKernel(tmp_path)
    trial.edit("called.py", "inline=True", "")
    assert trial.run() == "1112 compiled"
    assert trial.run() == "1112 loaded"
    (of_called,) = (file for file in stored(trial.cache) if file.name.startswith("called."))
    of_called.unlink()
    # A symbol holds the number of functions that were compiled before it.
    assert trial.run("import numba; numba.njit(lambda: 0)()") == "1112 loaded"
    assert of_called.exists()
    assert trial.run() == "1112 loaded"


def test_a_new_caller_of_a_stored_inline_kernel_knows_what_that_one_calls(tmp_path):
    trial = TrialKernel(tmp_path)
    inner = "@kernel()\ndef inner():\n    return 1000\n@kernel(inline=True, python_callable=True)\n"
    trial.edit(
        "called.py", "@kernel(inline=True)\ndef called():\n    return 1000", inner + "def called():\n    return inner()"
    )
    assert trial.run() == "1112 compiled"
    for file in stored(trial.cache):
        if not file.name.startswith("called.called"):
            file.unlink()
    assert trial.run("import numba; numba.njit(lambda: 0)()") == "1112 compiled"
    assert trial.run() == "1112 loaded"
