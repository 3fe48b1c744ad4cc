"""What only Linux offers. Elsewhere each of these does nothing, or reports that it cannot tell."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

AVAILABLE = sys.platform == "linux"
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER, _SET_THP_DISABLE = 1, 36, 41
_SIGKILL = 9
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# Importing the numerical libraries frees blocks of up to about the first. glibc's heap serves none past the second.
_LEAST_HEAP_BLOCK, _LARGEST_HEAP_BLOCK = 2**23, 2**25


def adopt_orphans() -> None:
    """Become the parent of any descendant that loses its own, so that none can slip away as a daemon."""
    _libc("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _libc("prctl", _SET_PARENT_DEATH_SIGNAL, _SIGKILL, 0, 0, 0)


def become_expendable() -> None:
    """Be the first choice of the out-of-memory killer, and leave no core file."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")


def fix_malloc(block_bytes: int) -> None:
    """Hold glibc's malloc in the state that it takes in a process whose largest temporary has this size.

    It keeps twice that much for reuse. Left alone it would go by the largest block ever freed, and so a solver's
    page faults would depend on what ran before it.
    """
    if not any(name.startswith("MALLOC_") and "THRESHOLD" in name for name in os.environ):
        _libc("mallopt", _MMAP_THRESHOLD, _LARGEST_HEAP_BLOCK)
        _libc("mallopt", _TRIM_THRESHOLD, 2 * min(max(block_bytes, _LEAST_HEAP_BLOCK), _LARGEST_HEAP_BLOCK))


def is_childless() -> bool:
    """False also where that cannot be told without listing every process."""
    if sys.platform == "linux" and AVAILABLE:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return True
    return False


def other_threads_running() -> bool | None:
    """Whether any other thread of this process is on a core or waiting for one."""
    if not AVAILABLE:
        return None
    own = str(threading.get_native_id())
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208 (pathlib would double the cost of each sample's check)
        if thread != own:
            with suppress(OSError), open(f"/proc/self/task/{thread}/stat", "rb", buffering=0) as stat:  # noqa: PTH123
                if stat.read(128).rpartition(b") ")[2].startswith(b"R"):
                    return True
    return False


class Peak:
    """Bytes of resident memory above the level at the start; None where that cannot be measured."""

    bytes: int | None = None


@contextmanager
def peak_memory() -> Iterator[Peak]:
    """Read the kernel's high-water mark, which sees LAPACK's and numba's allocations as it does Python's."""
    peak = Peak()
    # Freed pages that malloc has kept would be used again unseen.
    _libc("malloc_trim", 0)
    if not _reset_high_water_mark():
        yield peak
        return
    # Huge pages would round each allocation to 2 MB.
    _libc("prctl", _SET_THP_DISABLE, 1, 0, 0, 0)
    before = _status_bytes("VmRSS")
    try:
        yield peak
        peak.bytes = max(0, _status_bytes("VmHWM") - before)
    finally:
        _libc("prctl", _SET_THP_DISABLE, 0, 0, 0, 0)


def _status_bytes(name: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_bytes().partition(f"{name}:".encode())[2].split()[0])


def _reset_high_water_mark() -> bool:
    with suppress(OSError):
        return AVAILABLE and Path("/proc/self/clear_refs").write_bytes(b"5") > 0
    return False


def _libc(function: str, *arguments: int) -> None:
    """musl lacks some of glibc's functions."""
    if AVAILABLE and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*map(ctypes.c_long, arguments))
