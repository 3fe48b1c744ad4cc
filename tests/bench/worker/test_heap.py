"""A solver has as many page faults in the harness as in a script of its own, whichever solvers run beside it."""

import platform
import subprocess
import sys
from statistics import median

import pytest

import lsqbench

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's malloc")

SOLVER = """
import resource
import numpy as np

def solve(X, y, sizes, log):
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    # Not NumPy's arrays, whose huge pages would hide the faults.
    for stage in sizes.split(","):
        blocks = [bytearray(int(megabytes) * 10**6) for megabytes in stage.split("+")]
        del blocks
    faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before
    with open(log, "a") as file:
        print(faults, file=file)
    return np.linalg.lstsq(X, y)[0]
"""
SCRIPT = """
import sys
import numpy as np
from mine import solve

for _ in range(9):
    solve(np.eye(3), np.ones(3), *sys.argv[1:])
"""
# Megabytes held at once. The first three reuse their memory, and the others pay for all or part of it in every call.
SIZES = ["6+12", "3+24", "3+6,3+3+3", "1+1", "3+3", "5+5+5", "2+2+2+2+2+2"]


def usual_faults(log):
    return median(map(int, log.read_text().split()))


def test_page_faults_are_those_of_a_plain_script(tmp_path):
    (tmp_path / "mine.py").write_text(SOLVER)
    solvers = [{"name": f"{tmp_path}/mine.py:solve", "sizes": sizes, "log": str(tmp_path / sizes)} for sizes in SIZES]
    # Long batches, so that most of the calls are timed ones.
    run = lsqbench.run(solvers=solvers, rows=30, cols=3, rounds=3, batch=0.1, out=tmp_path / "out", report=False)
    assert set(run.table["status"]) == {"ok"}
    for sizes in SIZES:
        subprocess.run([sys.executable, "-c", SCRIPT, sizes, f"plain-{sizes}"], cwd=tmp_path, check=True)
    plain = {sizes: usual_faults(tmp_path / f"plain-{sizes}") for sizes in SIZES}
    assert {sizes: usual_faults(tmp_path / sizes) for sizes in SIZES} == pytest.approx(plain, rel=0.1, abs=100)
    assert min(plain.values()) < 100 < 1000 < max(plain.values())


LARGE_SOLVER = """
import re, time
from pathlib import Path
import numpy as np

def solve(X, y, log):
    status = Path("/proc/self/status").read_text()
    peak, now = (int(re.search(name + r":\\s*(\\d+)", status)[1]) for name in ("VmHWM", "VmRSS"))
    with open(log, "a") as file:
        print((peak - now) * 1024, file=file)
    np.ones(10**8, np.uint8)
    time.sleep(0.15)
    # The harness reads this mark in the second call, to measure the memory.
    if len(Path(log).read_text().split()) > 2:
        Path("/proc/self/clear_refs").write_text("5")
    return np.linalg.lstsq(X, y)[0]
"""


def test_a_long_call_finds_its_memory_just_used(tmp_path):
    """The solver logs by how much the process has grown and shrunk since its last call."""
    (tmp_path / "large.py").write_text(LARGE_SOLVER)
    solver = f"{tmp_path / 'large.py'}:solve[log={tmp_path / 'log'}]"
    lsqbench.run(solvers=[solver], rows=50, cols=3, rounds=2, out=tmp_path / "run", report=False)
    touched = [int(line) for line in (tmp_path / "log").read_text().split()]
    assert len(touched) > 3
    assert touched[-1] == pytest.approx(1e8, rel=0.1)
