"""Read the study that a run's folder keeps, in order to repeat the run. Nothing is imported or unpickled here."""

import ast
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from lsqbench.common.git import Commit
from lsqbench.common.text import listed, unknown
from lsqbench.datasets import registry
from lsqbench.datasets.user_generator import UserGenerator
from lsqbench.solvers.registry import SOLVERS

from ..model.report_specs import figure_specs, table_specs
from .config import StudyConfig
from .data_grids import DataGrid, data_grids
from .definition import Study, amended, built_in_names, thread_counts
from .generators import Generator, generator_of_code
from .keeping import (
    KEPT_FOLDER,
    MANIFEST,
    MANIFEST_FORMAT,
    checksum,
    data_fingerprint,
    file_checksum,
    installed_version,
)
from .local_code import module_file
from .solver_specs import SolverSpec, file_spec

# These name further files of the user's, which may have moved too.
_FILE_SETTINGS = ("rhs", "weights")


def run_folder(study: str | os.PathLike[str] | None) -> Path | None:
    """The folder, if `study` names a run's folder or its record. A built-in study comes first."""
    if study is None or study in built_in_names():
        return None
    path = Path(study)
    if path.suffix == ".sqlite" and path.is_file():
        return path.parent
    return path if (path / KEPT_FOLDER).is_dir() or (path / "run.sqlite").is_file() else None


def repeated_study(folder: Path, solvers: Any, data: Any, **options: Any) -> Study:
    """The study of the run in `folder`, with whatever the caller gave in place of its own.

    If the run was on the user's data, `data` says where that is now. Otherwise it replaces the study's.
    """
    file = folder / KEPT_FOLDER / MANIFEST
    if not file.is_file():
        raise ValueError(
            f"{folder} cannot repeat itself: it has no {KEPT_FOLDER}/{MANIFEST}, which older runs lack. "
            "Its report has the command that made it."
        )
    given = {key: value for key, value in options.items() if value is not None}
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["format"] != MANIFEST_FORMAT:
            raise ValueError(f"{file} is from a later version of lsqbench. Upgrade it.")
        has_own_data = any("fingerprint" in entry for entry in manifest["data"])
        reader = _Reader(folder, manifest, given, needs_solvers=solvers is None)
        study = reader.study(data if has_own_data else None, needs_data=data is None or has_own_data)
    except (KeyError, TypeError, AttributeError, SyntaxError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{file} is damaged ({type(error).__name__}: {error}). Copy the folder again.") from error
    if reader.lacking:
        lines = [f"- {line}" for line in dict.fromkeys(reader.lacking)]
        raise ValueError("\n".join([f"The run in {folder} cannot be repeated as it is:", *lines]))
    return amended(study, solvers, None if has_own_data else data, options)


class _Offer(NamedTuple):
    """Data that may be what the run was on."""

    name: str
    source: Any


class _Reader:
    """Makes the `Study`, and collects in `lacking` all that stands in its way, so that one error can list it."""

    def __init__(self, folder: Path, manifest: dict[str, Any], given: dict[str, Any], *, needs_solvers: bool) -> None:
        self.lacking: list[str] = []
        self._folder = folder
        self._kept = (folder / KEPT_FOLDER).resolve()
        self._manifest = manifest
        self._given = given
        self._needs_solvers = needs_solvers

    def study(self, data: Any, *, needs_data: bool) -> Study:
        manifest = self._manifest
        figure_specs(manifest["figures"])
        table_specs(manifest["tables"])
        offers = [] if data is None else [_Offer(grid.label, grid.source) for grid in data_grids(data, Path())]
        edited = self._edited_files()
        commits = {label: Commit(**commit) for label, commit in manifest["commits"].items()}
        notes = list(self._notes_on_libraries())
        if edited:
            commits = {label: commit._replace(is_dirty=True) for label, commit in commits.items()}
            notes.append(f"Its code was edited after it ran: {listed(edited)}.")
        original = self._kept / "study.toml"
        study = Study(
            name=str(manifest["name"]),
            summary=str(manifest["summary"]),
            solvers=self._solvers(manifest["solvers"]),
            grids=tuple(self._grid(entry, offers) for entry in manifest["data"] if needs_data),
            threads=thread_counts(manifest["threads"]) if manifest["threads"] else (),
            config=StudyConfig().updated(**manifest["config"]),
            figures=tuple(manifest["figures"]),
            tables=tuple(manifest["tables"]),
            text=original.read_text("utf-8") if original.is_file() and not original.is_symlink() else "",
            repeated_run=self._folder,
            import_path=tuple(self._path(name) for name in manifest["import_path"]),
            notes=tuple(notes),
            commits=commits,
        )
        if self._needs_solvers or any(isinstance(grid.source, Generator) for grid in study.grids):
            self._check_files(study)
            return replace(study, notes=(*study.notes, *self._check_named_files()))
        return study

    def _path(self, name: str) -> Path:
        path = (self._kept / name).resolve()
        if not path.is_relative_to(self._kept):
            raise ValueError(f"{self._kept / MANIFEST} is damaged: '{name}' lies outside its folder.")
        return path

    def _solvers(self, entries: list[dict[str, Any]]) -> tuple[SolverSpec, ...]:
        return tuple(self._code(entry, "solver") for entry in entries if self._needs_solvers)

    def _code(self, entry: dict[str, Any], kind: str) -> SolverSpec:
        label = entry["label"]
        spec = SolverSpec(label, entry["attribute"], module=entry.get("module", ""))
        if "file" in entry:
            if self._path(entry["file"]).is_file():
                spec = file_spec(label, self._path(entry["file"]), entry["attribute"])
        elif "pickle" in entry:
            spec = replace(spec, pickled=self._pickle(entry, kind), imports=tuple(entry.get("imports", ())))
        elif not spec.module and spec.attribute not in SOLVERS:
            self.lacking.append(unknown("solver", spec.attribute, SOLVERS))
        settings = {key: self._decoded(value, label, key) for key, value in entry["settings"].items()}
        python = str(Path(entry["python"]).absolute()) if "python" in entry else ""
        if python and not Path(python).is_file():
            self.lacking.append(
                f"The solver {label} was run by the Python {entry['python']}, which is not here. Create it, or "
                f"correct its path in {KEPT_FOLDER}/{MANIFEST}."
            )
        return replace(spec, settings=settings, method=entry["method"], python=python)

    def _pickle(self, entry: dict[str, Any], kind: str) -> bytes:
        label, python = entry["label"], self._manifest["libraries"]["python"]
        way_out = f"Give the {'solvers' if kind == 'solver' else 'data'} again."
        if entry["pickle"] is None:
            self.lacking.append(f"The {kind} {label} was not kept, since it holds data as well as code. {way_out}")
        elif python.split(".")[:2] != list(platform.python_version_tuple()[:2]):
            self.lacking.append(
                f"The {kind} {label} was pickled by Python {python}, whose code Python {platform.python_version()} "
                f"cannot run. {way_out}"
            )
        elif self._path(entry["pickle"]).is_file():
            return self._path(entry["pickle"]).read_bytes()
        return b""

    def _decoded(self, value: Any, label: str, key: str) -> Any:
        if not isinstance(value, dict):
            return value
        if "literal" in value:
            return ast.literal_eval(value["literal"])
        self.lacking.append(
            f"The setting {key} of {label} was not kept: it was no plain value ({value['not_kept']}). Give it again."
        )
        return None

    def _grid(self, entry: dict[str, Any], offers: list[_Offer]) -> DataGrid:
        label = entry["label"]
        axes = {}
        for key, values in entry["axes"].items():
            is_lacking = any(isinstance(value, dict) and "not_kept" in value for value in values)
            if key in self._given and (is_lacking or key in _FILE_SETTINGS):
                axes[key] = [self._given[key]]
            else:
                axes[key] = [self._decoded(value, label, key) for value in values]
        grid = DataGrid(label, entry.get("dataset"), axes, entry["group"], self._solvers(entry["solvers"]))
        if "generator" in entry:
            return replace(grid, source=self._generator(entry))
        if "fingerprint" in entry:
            return self._with_own_data(grid, entry, offers)
        if not registry.is_named(grid.source):
            self.lacking.append(unknown("dataset", grid.source, registry.DATASETS))
        return grid

    def _generator(self, entry: dict[str, Any]) -> Generator:
        code = self._code(entry["generator"], "generator")
        if code.file:
            return generator_of_code(code)
        signature = UserGenerator(
            code.label,
            defaults=entry["keywords"],
            required=tuple(entry["required"]),
            takes_any_keyword=entry["takes_any_keyword"],
        )
        return Generator(code, signature)

    def _with_own_data(self, grid: DataGrid, entry: dict[str, Any], offers: list[_Offer]) -> DataGrid:
        """Find the data by its fingerprint: among what the caller gave, where it was, here, or by the run's folder."""
        places = []
        if entry["file"]:
            file = Path(entry["file"])
            places = [file, Path(file.name), self._folder / file.name, self._folder.parent / file.name]
        offers = [*offers, *(_Offer(str(place), place) for place in dict.fromkeys(places) if place.is_file())]
        differing = []
        for offer in offers:
            candidate = replace(grid, source=offer.source)
            # Other data may well lack the columns or the settings that this has.
            with suppress(ValueError, OSError):
                is_data = not isinstance(offer.source, str | Generator)
                if is_data and entry["fingerprint"] in (None, data_fingerprint(candidate)):
                    return candidate
            differing.append(offer.name)

        if entry["file"]:
            message = f"Your data {entry['file']} is never copied into a run. Say where it is with --data FILE."
        else:
            message = f"The data '{grid.label}' was given in memory. Give it again: lsqbench.run(RUN, data=...)."
        others = [f"--{key}" for key in _FILE_SETTINGS if isinstance(grid.axes.get(key, [None])[0], str)]
        # A table's weights are one of its columns.
        if others and "target" not in grid.axes:
            message += f" It was read with {listed(others)}; if that is a file, it is needed too."
        if differing:
            message += (
                f" The fingerprint of {listed(dict.fromkeys(differing))} is not the one recorded. To run on other "
                f"data all the same, set that fingerprint to null in {KEPT_FOLDER}/{MANIFEST}."
            )
        self.lacking.append(message)
        return grid

    def _notes_on_libraries(self) -> Iterator[str]:
        then: Mapping[str, str] = self._manifest["libraries"]
        now = {name: platform.python_version() if name == "python" else installed_version(name) for name in then}
        changes = [
            f"{name} {then[name]} then, {now[name] or 'not installed'} now" for name in then if now[name] != then[name]
        ]
        versions = (
            f"These versions differ: {'; '.join(changes)}." if changes else "Its libraries have the same versions."
        )
        yield f"This repeats the run {self._folder.resolve().name}. {versions}"
        if absent := [name for name in self._manifest["other_imports"] if not _is_importable(name)]:
            yield f"Its code imports {listed(absent)}, which its folder does not hold and which is not installed."

    def _edited_files(self) -> list[str]:
        return [
            name
            for name, recorded in self._manifest["files"].items()
            if self._path(name).is_file() and checksum(self._path(name).read_bytes()) != recorded
        ]

    def _check_files(self, study: Study) -> None:
        for name in self._manifest["files"]:
            kept = self._path(name)
            if not kept.is_file():
                self.lacking.append(f"Its folder lacks {KEPT_FOLDER}/{name}. Copy the whole folder.")
                continue
            # A worker looks for a module in the working folder first.
            for here in (kept.relative_to(folder) for folder in study.import_path if kept.is_relative_to(folder)):
                if here.is_file() and here.read_bytes() != kept.read_bytes():
                    self.lacking.append(
                        f"{here} in the working folder differs from the run's, and would be imported in its place. "
                        "Repeat the run from another folder."
                    )

    def _check_named_files(self) -> list[str]:
        """Require the files that the code may read, and return a note on each one that has changed."""
        # Folders from before these were recorded lack the keys.
        beside = self._manifest.get("files_beside_code", {})
        needed = [(name, self._path(name), recorded) for name, recorded in beside.items()]
        needed += [(name, Path(name), recorded) for name, recorded in self._manifest.get("other_files", {}).items()]
        notes = []
        for name, file, recorded in needed:
            if not file.is_file():
                place = self._folder / KEPT_FOLDER / name if name in beside else file.absolute()
                self.lacking.append(
                    f"Its code may read {file.name}, which is never copied into a run. Copy it to {place}, or delete "
                    f"its line in {KEPT_FOLDER}/{MANIFEST} if it is not needed."
                )
            elif file_checksum(file) != recorded:
                notes.append(f"{file.name}, which its code may read, has changed since it ran.")
        return notes


def _is_importable(module: str) -> bool:
    return module.isidentifier() and bool(find_spec(module) or module_file(module))
