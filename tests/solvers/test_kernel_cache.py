"""Stored machine code is used only if it is whole and was compiled from the same source for the same CPU."""

import numpy as np
import pytest
from fresh import run_python

from lsqbench.solvers.kernels.correction import all_within

# The answer, and whether its code came from the disk.
CALL = """
import numpy as np
from lsqbench.solvers.kernels.correction import all_within
print(all_within(np.array([1.0, 2, 3]), 0.0, 4.0), bool(all_within.stats.cache_hits))
"""
COMPILED, LOADED = "True False\n", "True True\n"


def stored(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file())


def with_a_bit_flipped(data):
    return data[: len(data) // 4] + bytes([data[len(data) // 4] ^ 1]) + data[len(data) // 4 + 1 :]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-100], with_a_bit_flipped])
def test_a_damaged_file_is_replaced(tmp_path, damage):
    assert run_python(CALL, NUMBA_CACHE_DIR=str(tmp_path)) == COMPILED
    for file in stored(tmp_path):
        file.write_bytes(damage(file.read_bytes()))
    assert [run_python(CALL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == [COMPILED, LOADED]


def test_a_full_disk_costs_only_the_compiling(tmp_path):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert run_python(limit + CALL, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") == COMPILED
    assert stored(tmp_path) == []


def test_each_cpu_keeps_its_own_code_and_never_loads_the_others(tmp_path):
    def on_both():
        cpus = {}, {"NUMBA_CPU_NAME": "generic"}
        return [run_python(CALL, NUMBA_CACHE_DIR=str(tmp_path), **cpu) for cpu in cpus]

    assert on_both() + on_both() == [COMPILED, COMPILED, LOADED, LOADED]
    first, second = sorted(tmp_path.rglob("*.nbc"))
    one, other = first.read_bytes(), second.read_bytes()
    first.write_bytes(other)
    second.write_bytes(one)
    assert on_both() == [COMPILED, COMPILED]


def test_pytest_and_plain_python_share_the_code():
    """pytest rewrites the modules of a package that has a plugin."""
    assert all_within(np.array([1.0, 2, 3]), 0.0, 4.0)
    assert run_python(CALL) == LOADED


KERNEL = """
from . import by_module
from .by_name import FACTOR, TABLE
from .called import called
from .kernels.jit import kernel

@kernel()
def total():
    return FACTOR + TABLE[0] + by_module.TERM + called()
"""
SOURCES = {
    "trial.py": KERNEL,
    "by_name.py": "import numpy as np\nfrom .origin import BASE\nFACTOR = 2 * BASE\nTABLE = np.array([10])",
    "origin.py": "BASE = 1",
    "by_module.py": "TERM = 100",
    "called.py": "from .kernels.jit import kernel\n@kernel(inline=True)\ndef called():\n    return 1000",
}


def test_an_edit_to_any_constant_or_function_in_a_kernel_compiles_it_again(tmp_path):
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    code = f"""
import lsqbench.solvers
lsqbench.solvers.__path__.append({str(tmp_path)!r})
from lsqbench.solvers.trial import total
print(total(), bool(total.stats.cache_hits))
"""

    def after(name, old, new):
        (tmp_path / name).write_text(SOURCES[name].replace(old, new))
        return run_python(code, NUMBA_CACHE_DIR=str(tmp_path / "cache"), PYTHONDONTWRITEBYTECODE="1")

    assert after("origin.py", "1", "1") == "1112 False\n"
    assert after("origin.py", "1", "1") == "1112 True\n"
    assert after("origin.py", "1", "2") == "1114 False\n"
    assert after("by_name.py", "10", "20") == "1124 False\n"
    assert after("by_module.py", "100", "200") == "1224 False\n"
    assert after("called.py", "1000", "2000") == "2224 False\n"
    assert len(stored(tmp_path / "cache")) == 1
