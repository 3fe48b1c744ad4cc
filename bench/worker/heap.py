"""Give each solver the page faults that it has in a script of its own, whatever else has run in this process.

glibc's malloc serves blocks of up to 32 MiB from its heap. It returns the free top of the heap to the system once that
is twice the largest such block that the process has freed (mallopt(3), M_MMAP_THRESHOLD). So one solver reuses its
memory from call to call, while another, whose blocks are small against their sum, pays for it anew in every call.

Since the largest block would depend on the solvers before, a worker fixes the rule at its limit, where memory is
reused. A solver of the second kind is found by trial calls, and is timed with its own threshold.

Other allocators ignore all this.
"""

import ctypes
import math
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ..system import linux

# mallopt's parameters, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_NEVER = -1
# Importing the numerical libraries frees a block of about this size, so no process has a smaller largest block.
_MIN_BLOCK = 950_000
# glibc's DEFAULT_MMAP_THRESHOLD_MAX on 64 bits.
_MAX_BLOCK = 2**25
# Smaller gaps in the heap are found in any process, and malloc pads the heap by this much.
_MIN_GAP = 2**17
_MAX_GAPS = 100
# The limits above differ by a factor of 35, and four bisections of its logarithm find a block to within 25%.
_BISECTIONS = 4
MAX_TRIALS = 2 + _BISECTIONS


def reuse_memory() -> None:
    """Set the thresholds of a process that has freed the largest block, so that freed memory is kept."""
    _set_thresholds(_MAX_BLOCK, 2 * _MAX_BLOCK)


def touch_free_memory(peak_bytes: int) -> None:
    """Take and free as much memory as the next call will, as the call before it would have in a loop.

    A virtual machine may return pages to its host once they have been free for two seconds (Linux's free page
    reporting). Their next use then takes some 25 times as long, and whoever needs the most memory would pay for that.
    """
    if peak_bytes > _MAX_BLOCK:
        with suppress(MemoryError):
            np.empty(peak_bytes, np.uint8)[:: mmap.PAGESIZE] = 1


def may_trim(peak_bytes: int | None) -> bool:
    """Whether a call with this peak can make malloc return memory, under rules that the user has not set."""
    return (peak_bytes or 0) > _MIN_BLOCK and not _set_by_user()


def find_trim_threshold(call: Callable[[], object]) -> int | None:
    """The threshold that these calls would set in a process of their own; None if they would never reach it."""

    def trial(mmap_threshold: float) -> tuple[int, int]:
        """The bytes by which a call grows the heap, and those that it takes outside the heap."""
        with without_free_space(_NEVER, int(mmap_threshold)), linux.small_pages():
            end = _heap_end()
            touched = linux.bytes_faulted()
            call()
            growth = _heap_end() - end
            return growth, linux.bytes_faulted() - touched - growth

    def has_block_of(size: float) -> bool:
        _, outside = trial(size)
        return outside > always_outside + size / 2

    heap_growth, always_outside = trial(_MAX_BLOCK)
    # The heap's top had up to its padding free already, and that counts towards the threshold.
    high = min((heap_growth + _MIN_GAP) / 2, _MAX_BLOCK)
    low = float(_MIN_BLOCK)
    if high <= low or (high < _MAX_BLOCK and has_block_of(high)):
        return None
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        if has_block_of(middle):
            low = middle
        else:
            high = middle
    return 2 * int(low)


@contextmanager
def without_free_space(trim_threshold: int, mmap_threshold: int = _MAX_BLOCK) -> Iterator[None]:
    """A heap with these thresholds and no free space. What was free is held meanwhile, and so keeps its pages."""
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    end = _heap_end()
    held: list[ctypes.c_void_p] = []
    # What the heap cannot serve is mapped, beyond its end.
    _set_thresholds(_MIN_GAP, _NEVER)
    size = _MAX_BLOCK
    while size >= _MIN_GAP and len(held) < _MAX_GAPS:
        block = ctypes.c_void_p(libc.malloc(ctypes.c_size_t(size)))
        if 0 < (block.value or 0) < end:
            held.append(block)
        else:
            libc.free(block)
            size //= 2
    _set_thresholds(mmap_threshold, trim_threshold)
    try:
        yield
    finally:
        linux.call_libc("malloc_trim", 0)
        reuse_memory()
        for block in held:
            libc.free(block)


def _heap_end() -> int:
    sbrk = ctypes.CDLL(None).sbrk
    sbrk.restype = ctypes.c_size_t
    return int(sbrk(ctypes.c_ssize_t(0)))


def _set_thresholds(mmap: int, trim: int) -> None:
    if not _set_by_user():
        linux.call_libc("mallopt", _M_MMAP_THRESHOLD, mmap)
        linux.call_libc("mallopt", _M_TRIM_THRESHOLD, trim)


def _set_by_user() -> bool:
    return any(name.startswith("MALLOC_") and "THRESHOLD" in name for name in os.environ)
