"""Load a solver that the user supplied, and keep what it imports apart from the others'."""

import inspect
import os
import pickle
import pkgutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from lsqbench.solvers.catalogue import unknown

from ..plan.entrants import Entrant
from ..plan.fingerprints import is_installed, stamp
from .messages import BadRequestError
from .opened import Opened

_OUR_MODULES = frozenset(sys.modules)


class Space:
    """The modules that a solver's file imports from its own folder. They are in `sys.modules` only while it runs.

    So `old/mine.py` and `new/mine.py` each get the `helper.py` that lies beside them.
    """

    def __init__(self, file: Path | None) -> None:
        self.file = file
        self.modules: dict[str, ModuleType] = {}
        self.opened = Opened()
        self._neighbours = {module.name for module in pkgutil.iter_modules([str(file.parent)])} if file else set()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Also undoes the process-wide settings that a solver is likely to change."""
        home = Path.cwd()
        folder = str(self.file.parent if self.file else home)
        sys.path.insert(0, folder)
        hidden = {name: sys.modules.pop(name) for name in self._namesakes()}
        sys.modules.update(self.modules)
        present = sys.modules.copy()
        # Bytecode is checked by the second, so a quick edit could be measured as the old code.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            with np.errstate(), warnings.catch_warnings():
                yield
        finally:
            if self.file and len(sys.modules) != len(present):
                imported = {name: module for name, module in sys.modules.copy().items() if name not in present}
                self.modules |= {name: module for name, module in imported.items() if self._is_beside(name, module)}
            for name in self.modules:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)
            if folder in sys.path:
                sys.path.remove(folder)
            sys.dont_write_bytecode = before
            os.chdir(home)

    def sources(self) -> dict[str, str]:
        """A stamp for each local file that the solver may depend on, and for each installed package."""
        files = {_file(module) for module in self.modules.values()} | _shared_files(len(sys.modules))
        return {file: _first_stamp(file) for file in files | self.opened.data_files() if file}

    def _namesakes(self) -> list[str]:
        """Local modules from elsewhere that another solver has imported under the name of one beside this file."""
        clashes = {
            name
            for name in self._neighbours - _OUR_MODULES
            if (file := _file(sys.modules.get(name)))
            and not (is_installed(file) or self._is_beside(name, sys.modules[name]))
        }
        return [name for name in sys.modules.copy() if name.partition(".")[0] in clashes] if clashes else []

    def _is_beside(self, name: str, module: ModuleType) -> bool:
        assert self.file is not None
        file, home = _file(module), str(self.file.parent / name.partition(".")[0])
        # A namespace package has folders and no file.
        places = [file] if file else list(vars(module).get("__path__", ())) if type(module) is ModuleType else []
        starts = (home + os.sep, f"{home}.")
        return file == str(self.file) or any((place + os.sep).startswith(starts) for place in places)


@cache
def _shared_files(module_count: int) -> set[str]:
    """The files of the modules that no space owns. They need listing again only when there are more modules."""
    files = {name: _file(module) for name, module in sys.modules.copy().items() if name not in _OUR_MODULES}
    return {
        file
        for name, file in files.items()
        if name.partition(".")[0] != "lsqbench"
        # One file stands for an installed package, and Python's version for its own library.
        and not (is_installed(file) and ("." in name or name in sys.stdlib_module_names))
    }


@cache
def space_of(file: Path | None) -> Space:
    return Space(file)


def load(entrant: Entrant, space: Space) -> Callable[..., Any]:
    """The call `f(X, y)`, with its settings bound. To be called within the space."""
    if entrant.pickled:
        solver = pickle.loads(entrant.pickled)
    else:
        solver = _run_file(entrant.file, space) if entrant.file else _import(entrant.module)
        for name in entrant.attribute.split("."):
            if not hasattr(solver, name):
                public = [key for key, value in vars(solver).items() if callable(value) and not key.startswith("_")]
                raise BadRequestError(f"{entrant.label}: {unknown('function', name, public)}")
            solver = getattr(solver, name)
    if hasattr(solver, "fit"):
        return _from_estimator(solver, entrant)
    if not callable(solver):
        raise BadRequestError(f"{entrant.label} is neither a function f(X, y) nor an estimator with a fit method.")
    parameters = _parameters(solver)
    if parameters and all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        _check_settings(entrant, [parameter.name for parameter in parameters[2:]])
    return partial(solver, **entrant.settings) if entrant.settings else solver


def takes_callback(solver: Callable[..., Any]) -> bool:
    return any(parameter.name == "callback" for parameter in _parameters(solver))


def _run_file(file: Path, space: Space) -> ModuleType:
    for module in space.modules.values():
        if _file(module) == str(file):
            return module
    name = f"{file.stem}_solver" if file.stem in sys.modules else file.stem
    loader = SourceFileLoader(name, str(file))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        exec(loader.source_to_code(file.read_bytes(), file), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise BadRequestError(f"There is no module '{name}'. For a file, write path/to/file.py:function.") from error


def _from_estimator(estimator: Any, entrant: Entrant) -> Callable[..., Any]:
    """Each call fits a new estimator, so that none can start warm."""
    template = estimator() if isinstance(estimator, type) else estimator
    if not hasattr(template, "get_params"):
        raise BadRequestError(f"{entrant.label} has no get_params method. Wrap it in a function f(X, y).")
    from sklearn.base import clone

    known = template.get_params()
    _check_settings(entrant, list(known))
    # X holds its own column of ones, if it has any.
    no_intercept = {"fit_intercept": False} if "fit_intercept" in known else {}
    template = clone(template).set_params(**no_intercept | dict(entrant.settings))
    arguments = template.get_params(deep=False)
    # Cloning takes as long as a small fit, and only nested estimators need it.
    nested = len(arguments) < len(template.get_params())
    make: Callable[[], Any] = partial(clone, template) if nested else partial(template.__class__, **arguments)

    def fit(X: Any, y: Any) -> Any:
        coef = make().fit(X, y).coef_
        return np.reshape(np.transpose(coef), (-1, *y.shape[1:]))

    return fit


def _check_settings(entrant: Entrant, known: list[str]) -> None:
    for key in entrant.settings:
        if key not in known:
            raise BadRequestError(f"{entrant.label}: {unknown('setting', key, known)}")


def _parameters(solver: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(solver).parameters.values())
    except (TypeError, ValueError):  # Compiled functions often have no signature.
        return []


def _file(module: object) -> str:
    # Asking a lazy module for an attribute would make it import everything.
    return (
        str(object.__getattribute__(module, "__dict__").get("__file__") or "") if isinstance(module, ModuleType) else ""
    )


# A file edited during the run must not pass for the one that was imported.
_first_stamp = cache(stamp)
