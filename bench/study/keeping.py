"""What a run's folder keeps in order to repeat it: the study, the user's code, and the versions of the libraries.

`repeating.py` reads it back. The user's data and the files that the code reads are never kept, only their
fingerprints: they may be private or large.
"""

import ast
import hashlib
import json
import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from lsqbench.common.text import listed
from lsqbench.datasets import registry
from lsqbench.datasets.fingerprint import fingerprint_of
from lsqbench.datasets.settings import is_array

from .commits import commits_of
from .data_grids import DataGrid
from .definition import Study
from .generators import Generator
from .local_code import local_code
from .named_files import NamedFile, named_files
from .problem_specs import checked_value, custom_problem
from .solver_specs import SolverSpec

KEPT_FOLDER = "run-study"
MANIFEST = "study.json"
MANIFEST_FORMAT = 1
# A larger pickle holds more than code: most likely some of the user's data, in a closure.
MOST_PICKLE_BYTES = 2**18
_ALWAYS_USED = ("lsqbench", "numpy", "scipy", "numba")


class KeptStudy:
    """The content of `KEPT_FOLDER`.

    Attributes:
        files: The content of each file, by its path within that folder.
        manifest: What `MANIFEST` holds.
        notes: What the author should know before sharing the folder.
    """

    def __init__(self, study: Study) -> None:
        specs = [*study.solvers, *(spec for grid in study.grids for spec in grid.solvers)]
        commits = commits_of(study, specs)
        named = _named_files(study, specs)
        specs += [grid.source.code for grid in study.grids if isinstance(grid.source, Generator)]
        code = local_code(specs)
        moving = code.files | {file.path for file in named if file.is_beside_code}
        self._roots = _outermost([*code.folders, *sorted(file.parent for file in moving)])
        self._pickles: dict[bytes, str] = {}
        self.files = {self._place(file): file.read_bytes() for file in sorted(code.files)}

        peers = {spec.info.requires for spec in specs if not spec.is_custom}
        libraries, unresolved = library_versions({*_ALWAYS_USED, *filter(None, peers), *code.other_imports})
        self.manifest: dict[str, Any] = {
            "format": MANIFEST_FORMAT,
            "name": study.name,
            "summary": study.summary,
            "threads": study.threads,
            "config": asdict(study.config),
            "solvers": [self._solver(spec) for spec in study.solvers],
            "data": [self._grid(grid) for grid in study.grids],
            "figures": study.figures,
            "tables": study.tables,
            "import_path": [self._place(folder) for folder in dict.fromkeys(code.import_path)],
            "libraries": {"python": platform.python_version(), **libraries},
            "commits": {label: commit._asdict() for label, commit in commits.items()},
            "other_imports": sorted(unresolved & code.other_imports),
            "files_beside_code": {self._place(path): file_checksum(path) for path, beside in named if beside},
            "other_files": {path.as_posix(): file_checksum(path) for path, beside in named if not beside},
        }
        self.notes = []
        if named:
            self.notes.append(
                f"The run's folder does not keep {listed(dict.fromkeys(file.path.name for file in named))}, which its "
                "code may read. Whoever repeats the run needs a copy."
            )
        self.files |= {name: content for content, name in self._pickles.items()}
        self.manifest["files"] = {name: checksum(content) for name, content in self.files.items()}
        if study.text:
            self.files["study.toml"] = study.text.encode()
        self.files[MANIFEST] = json.dumps(self.manifest, indent=1, default=str).encode()

    def _place(self, path: Path) -> str:
        """Where a file is kept. The folders above those that the code needs are left out, since a run gets shared."""
        number, root = next((number, root) for number, root in enumerate(self._roots, 1) if path.is_relative_to(root))
        return Path(f"code-{number}", path.relative_to(root)).as_posix()

    def _solver(self, spec: SolverSpec) -> dict[str, Any]:
        entry: dict[str, Any] = {"label": spec.label, "method": spec.method, "attribute": spec.attribute}
        entry["settings"] = {key: _encoded(value) for key, value in spec.settings.items()}
        if spec.python:
            python = Path(spec.python)
            entry["python"] = str(python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python)
        if spec.file:
            entry["file"] = self._place(spec.file)
        elif spec.module:
            entry["module"] = spec.module
        elif len(spec.pickled) > MOST_PICKLE_BYTES:
            entry["pickle"] = None
        elif spec.pickled:
            entry["pickle"] = self._pickles.setdefault(spec.pickled, f"function-{len(self._pickles) + 1}.pickle")
            entry["imports"] = spec.imports
        return entry

    def _grid(self, grid: DataGrid) -> dict[str, Any]:
        entry: dict[str, Any] = {"label": grid.label, "group": grid.group}
        if isinstance(grid.source, Generator):
            signature = grid.source.signature
            entry["generator"] = self._solver(grid.source.code)
            entry["keywords"] = signature.defaults
            entry["required"] = signature.required
            entry["takes_any_keyword"] = signature.takes_any_keyword
        elif registry.is_named(grid.source):
            entry["dataset"] = grid.source
        else:
            entry["file"] = grid.source.as_posix() if isinstance(grid.source, Path) else None
            entry["fingerprint"] = data_fingerprint(grid)
        entry["axes"] = {key: [_axis_value(grid, key, value) for value in values] for key, values in grid.axes.items()}
        entry["solvers"] = [self._solver(spec) for spec in grid.solvers]
        return entry


def data_fingerprint(grid: DataGrid) -> str:
    """Of the user's data, as the first of its problems reads it."""
    settings = {key: values[0] for key, values in grid.axes.items()}
    if isinstance(grid.source, Path):
        return fingerprint_of(grid.source, **settings)
    return custom_problem(grid, settings).fingerprint


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def library_versions(modules: Iterable[str]) -> tuple[dict[str, str], set[str]]:
    """The version of the package that installed each top-level module, and the modules that none did."""
    versions, unresolved = {}, set()
    for module in sorted(modules):
        if version := installed_version(module):
            versions[module] = version
        else:
            unresolved.add(module)
    # Reading every package's list of files is slow, and most modules have their package's name.
    owners: Mapping[str, list[str]] = metadata.packages_distributions() if unresolved else {}
    for module in sorted(unresolved & owners.keys()):
        versions |= {package: version for package in owners[module] if (version := installed_version(package))}
    return versions, unresolved - owners.keys()


def installed_version(package: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None


def _named_files(study: Study, solvers: list[SolverSpec]) -> list[NamedFile]:
    # The code is the same whatever the settings, so it is read once for all their values.
    by_code: dict[tuple[Path | None, str, bytes], tuple[SolverSpec, list[Any]]] = {}
    uses = [(spec, list(spec.settings.values())) for spec in solvers if spec.is_custom]
    for grid in study.grids:
        if isinstance(grid.source, Generator):
            uses += [(grid.source.code, list(values)) for values in grid.axes.values()] or [(grid.source.code, [])]
    for spec, values in uses:
        by_code.setdefault((spec.file, spec.module, spec.pickled), (spec, []))[1].extend(values)
    return sorted({file for spec, values in by_code.values() for file in named_files(spec, values)})


def _outermost(folders: list[Path]) -> list[Path]:
    unique = list(dict.fromkeys(folders))
    return [folder for folder in unique if not any(other in folder.parents for other in unique)]


def _axis_value(grid: DataGrid, key: str, value: Any) -> Any:
    if key == "weights" and is_array(value):
        return {"not_kept": "array"}
    return _encoded(checked_value(grid, key, value) if key == "dtype" else value)


def _encoded(value: Any) -> Any:
    """A setting for JSON. A tuple, list or dict goes as Python's text for it, and any other object is only named."""
    if getattr(value, "shape", None) == () and hasattr(value, "item") and not isinstance(value, type):
        value = value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, tuple | list | dict):
        with suppress(ValueError, SyntaxError):
            ast.literal_eval(repr(value))
            return {"literal": repr(value)}
    return {"not_kept": type(value).__name__}
