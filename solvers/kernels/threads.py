"""Share rows among ordinary threads. Unlike numba's `prange`, these survive a fork and take concurrent callers."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

# Waking a thread takes about as long as reading this many matrix entries.
_LEAST_WORK = 250_000


def available_cores() -> int:
    """The cores that this process may use, within its affinity and its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def thread_count() -> int:
    return _count


def set_thread_count(count: int) -> None:
    """Set how many threads a solve may use, the caller's included."""
    global _count, _pool
    if count < 1:
        raise ValueError(f"The number of threads must be at least 1, not {count}.")
    _count = count
    # Its threads start on first use, and those of the pool that it replaces end once idle.
    _pool = ThreadPoolExecutor(max(count - 1, 1), thread_name_prefix="lsqbench")


def over_rows(task: Callable[..., T], rows: int, work: float, *args: Any, align: int = 1) -> list[T]:
    """Call `task(*args, start, stop)` on consecutive ranges of rows at once, and return the results in order.

    Args:
        work: The cost of all rows, counted in matrix entries read. Little work stays on the calling thread.
        align: Ranges start at multiples of this.
    """
    if work < 2 * _LEAST_WORK or _count == 1:
        return [task(*args, 0, rows)]
    share = align * math.ceil(rows / (align * min(_count, int(work / _LEAST_WORK))))
    others = [_pool.submit(task, *args, start, min(start + share, rows)) for start in range(share, rows, share)]
    try:
        first = task(*args, 0, min(share, rows))
    finally:
        # Even on Ctrl-C: the other threads may hold bare addresses of the caller's arrays.
        rest = [future.result() for future in others]
    return [first, *rest]


def _default_count() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked), available_cores()) if asked.isdecimal() and int(asked) > 0 else available_cores()


_count: int
_pool: ThreadPoolExecutor
set_thread_count(_default_count())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: set_thread_count(_count))
