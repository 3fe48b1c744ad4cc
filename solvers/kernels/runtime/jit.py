"""The decorators that compile kernels with numba.

With a version of numba that `numba_internals.py` was not tested with, that module is left out, and each process
compiles for itself. numba's own cache is no substitute, since it can load stale code (see `cache.py`).
"""

import gc
import logging
import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

F = TypeVar("F", bound=Callable[..., Any])

# Raise this and the bound in pyproject.toml together, once the tests pass with a later numba.
_NEWEST_TESTED_NUMBA = (0, 68)
_USE_INTERNALS = tuple(int(part) for part in numba.__version__.split(".")[:2]) <= _NEWEST_TESTED_NUMBA

if _USE_INTERNALS:
    from . import numba_internals

# numba holds this while it compiles or loads code. It has no public lock, so otherwise this one is never held.
COMPILER_LOCK = numba_internals.COMPILER_LOCK if _USE_INTERNALS else threading.RLock()

# Passing a literal from one kernel to another would compile the second again, for that value alone.
ZERO = cast(int, np.int64(0))


def kernel(*, inline: bool = False, python_callable: bool = False) -> Callable[[F], F]:
    """Compile a function on first use, run it without the GIL, and keep its machine code on disk.

    Args:
        inline: Compile it into the kernels that call it. Python must then not call it, unless it is `python_callable`.
    """
    python_callable = python_callable or not inline

    def decorate(function: F) -> F:
        compiled = numba.njit(nogil=python_callable, **_options(inline, python_callable))(function)
        if python_callable and _USE_INTERNALS and not numba.config.DISABLE_JIT:
            numba_internals.enable_cache(compiled, inline)
        return cast(F, compiled)

    return decorate


def snippet(function: F) -> F:
    """Paste a function's body into the kernels that call it.

    For one that is short or called once, this compiles sooner than `kernel(inline=True)`.
    """
    return cast(F, numba.njit(inline="always")(function))


def in_kernels(implementation: Callable[..., Any] | Mapping[type, Callable[..., Any]]) -> Callable[[F], F]:
    """Let kernels call a Python function, by compiling another function in its place.

    Args:
        implementation: That function, or one for each class of named tuple that the first argument may be.
    """

    def choose(first: Any, *_: Any) -> Callable[..., Any]:
        return implementation[first.instance_class] if isinstance(implementation, Mapping) else implementation

    def decorate(function: F) -> F:
        overload(function, jit_options=_options(inline=True, python_callable=False), strict=False)(choose)
        return function

    return decorate


def also_in_kernels(function: F) -> F:
    """Let kernels call a Python function, which is compiled for them and stays plain Python for other callers."""
    return in_kernels(function)(function)


def interpreted(compiled: F) -> F:
    """The Python function that a kernel is compiled from."""
    return cast(F, cast(Any, compiled).py_func)


def offer_cache(folder: Path) -> None:
    """Have the kernels that are yet to be imported keep their code here, if numba can write nowhere else."""
    if _USE_INTERNALS and not _has_writable_cache():
        numba_internals.use_cache_folder(folder)


def _options(inline: bool, python_callable: bool) -> dict[str, Any]:
    # No fastmath: it would hide NaN and inf, and cancel the error terms of compensated sums.
    options = {"error_model": "numpy", "forceinline": inline}
    if _USE_INTERNALS:
        options.update(numba_internals.wrapper_options(python_callable))
    return options


@cache
def _has_writable_cache() -> bool:
    """The first answer is kept, so that a folder from `offer_cache`, which is temporary, does not count."""
    return numba_internals.has_writable_cache()


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Logs a notice when the first kernel is compiled. Loading one from the cache is no such event.

    It also pauses the garbage collector, which would spend a tenth of that time on the compiler's objects.
    """

    def __init__(self) -> None:
        self._paused_for: Any = None

    def on_start(self, compiling: Any) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("lsqbench."):
            _log_compile_notice_once()
            if gc.isenabled():
                self._paused_for = compiling.data
                gc.disable()

    def on_end(self, compiling: Any) -> None:
        if compiling.data is self._paused_for:
            self._paused_for = None
            gc.enable()


@cache
def _log_compile_notice_once() -> None:
    if not _USE_INTERNALS:
        major, minor = _NEWEST_TESTED_NUMBA
        advice = f"To keep them, install numba {major}.{minor}: lsqbench has no cache for numba {numba.__version__}."
    elif _has_writable_cache():
        advice = "Later runs reuse them."
    else:
        advice = "To keep them, set NUMBA_CACHE_DIR to a writable folder."
    logging.getLogger("lsqbench").info(f"Compiling the solvers for this processor, which takes some seconds. {advice}")


event.register("numba:compile", _CompileListener())
