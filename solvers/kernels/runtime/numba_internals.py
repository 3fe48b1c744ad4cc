"""Every use of numba's private interfaces. `jit.py` imports this only for the versions that it was tested with."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from .cache import CacheFiles, module_digest

COMPILER_LOCK = global_compiler_lock

_COMPILER = repr((numba.__version__, np.__version__, numba.config.OPT, numba.config.BOUNDSCHECK))


class _Callee(NamedTuple):
    """A compiled kernel that others call by its symbol.

    numba would copy it into each caller, and there optimise it and make its machine code once more.

    Attributes:
        name: As `module:function`.
        symbol: It holds a count of the functions compiled so far, so it can differ between processes.
    """

    name: str
    signature: Any
    symbol: str


# By `_Callee.name`, and by `_Callee.symbol`.
_dispatchers: dict[str, Any] = {}
_callees: dict[str, _Callee] = {}


def wrapper_options(python_callable: bool) -> dict[str, bool]:
    """The options of `njit` that leave out the entry points which nothing calls, to compile sooner."""
    return {"no_cfunc_wrapper": True, "no_cpython_wrapper": not python_callable}


def use_cache_folder(folder: Path) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    numba.config.reload_config()


def enable_cache(dispatcher: Any, inline: bool) -> None:
    """Keep a jitted function's machine code on disk, if any of numba's cache folders is writable.

    Unless it is `inline`, its callers then share that code.
    """
    with suppress(RuntimeError):
        dispatcher._cache = _KernelCache(dispatcher.py_func, inline)
        _dispatchers[dispatcher._cache.function_name] = dispatcher


def has_writable_cache() -> bool:
    """Whether numba finds a folder in which to cache the functions of this package."""
    try:
        FunctionCache(has_writable_cache)
    except RuntimeError:
        return False
    return True


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache of one function, stored in `CacheFiles`. Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function)
        self._inline = inline
        self.function_name = f"{function.__module__}:{function.__qualname__}"
        # Taken at import: by the first call the files may have been edited, and no longer be the code that runs.
        version = _COMPILER + module_digest(function.__module__)
        self._files = CacheFiles(Path(self.cache_path), self._impl.filename_base, version)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler and SciPy's LAPACK. Stored code needs only its allocator.
        rtsys.initialize(context)
        content = None
        with suppress(OSError):
            content = self._files.read(self._key(signature, context.codegen()))
        if content is None:
            return None
        callees, stored = pickle.loads(content)
        for callee in callees:
            _define_symbol(callee)
        compiled = self._impl.rebuild(context, stored)
        self._share(compiled)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A full disk costs the next process the time to compile, and no more.
        with suppress(OSError):
            if self._impl.check_cachable(compiled):
                self._impl.locator.ensure_cache_path()
                functions = compiled.library._final_module.functions
                callees = [_callees[f.name] for f in functions if f.is_declaration and f.name in _callees]
                self._files.write(self._key(signature, compiled.codegen), dumps((callees, self._impl.reduce(compiled))))
        self._share(compiled)

    def _share(self, compiled: Any) -> None:
        if not self._inline:
            symbol = compiled.fndesc.mangled_name
            _callees[symbol] = _Callee(self.function_name, compiled.signature.args, symbol)
            # This is what numba copies into a caller.
            compiled.library._shared_module = llvm.parse_assembly("")

    def _key(self, signature: Any, codegen: Any) -> str:
        """numba's cache key, which names the signature and the CPU, as text."""
        _, *rest = self._index_key(signature, codegen)
        # A numba type's name is its identity. Its repr may leave parts out.
        return repr(([argument.name for argument in signature], rest))


def _define_symbol(callee: _Callee) -> None:
    """Load or compile a kernel, and give it the symbol by which stored code calls it."""
    dispatcher = _dispatchers[callee.name]
    dispatcher.compile(callee.signature)
    compiled = dispatcher.overloads[callee.signature]
    llvm.add_symbol(callee.symbol, compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name))
    # A stored kernel that is inline passes this symbol on to its callers.
    _callees[callee.symbol] = callee
