"""From the ways of naming data to sources with their grids of settings."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lsqbench.common.text import unknown
from lsqbench.datasets import Problem, registry
from lsqbench.datasets.files.collection import members
from lsqbench.solvers.labels import parse_label

from .config import STUDY_KEYS
from .generators import Generator, generator_named, generator_of_function
from .solver_specs import SolverSpec, as_table, solver_specs, unused_label

# The keys of a `[[data]]` table that are not settings of the data.
_GRID_KEYS = ["name", "label", "group", "solvers"]


@dataclass(frozen=True)
class DataGrid:
    """One source of data with a grid of settings: a `[[data]]` table.

    Attributes:
        source: What `load` takes, or a `Generator`.
        axes: The values of each setting. Each combination is a problem.
        solvers: Its own, in place of the study's.
    """

    label: str
    source: Any = field(repr=False)
    axes: Mapping[str, list[Any]]
    group: str = ""
    solvers: tuple[SolverSpec, ...] = ()

    @property
    def defaults(self) -> Mapping[str, Any]:
        """The settings that its source is known to take, with their defaults."""
        return registry.settings_of(self._described_source)

    @property
    def _described_source(self) -> Any:
        return self.source.signature if isinstance(self.source, Generator) else self.source

    def takes(self, key: str) -> bool:
        return key in self.defaults or (isinstance(self.source, Generator) and self.source.signature.takes_any_keyword)

    def with_axes(self, settings: Mapping[str, Any]) -> "DataGrid":
        """A list of columns, of words or of weights is one value, and any other list is several."""
        axes = {
            key: [value] if registry.is_one_value(self._described_source, key, value) else axis(key, value)
            for key, value in settings.items()
        }
        return replace(self, axes={**self.axes, **axes})


def data_grids(data: Any, folder: Path) -> tuple[DataGrid, ...]:
    """Read one source, a list of sources, or a mapping from labels to sources. Files are looked for from `folder`."""
    if isinstance(data, Mapping):
        data = [{**as_table(source), "label": label} for label, source in data.items()]
    elif not isinstance(data, list | tuple) or _is_pair_of_arrays(data):
        data = [data]
    if not data:
        raise ValueError("The list of data is empty. `lsqbench list` shows the named datasets.")

    grids: list[DataGrid] = []
    labels_in_memory: set[str] = set()
    for item in data:
        for table in _table_per_file(as_table(item), folder):
            grid = _data_grid(table, folder)
            if _needs_own_label(grid, grids):
                grid = replace(grid, label=unused_label(grid.label, labels_in_memory))
                labels_in_memory.add(grid.label)
            grids.append(grid)
    return tuple(replace(grid, label=_short_label(grid, grids)) for grid in grids)


def _needs_own_label(grid: DataGrid, earlier: list[DataGrid]) -> bool:
    """Data in memory has only its kind for a name, and several functions may have the same."""
    if isinstance(grid.source, Generator):
        others = [other.source.code for other in earlier if isinstance(other.source, Generator)]
        return bool(grid.source.code.pickled) and grid.source.code not in others
    return not isinstance(grid.source, str | Path)


def with_settings(grids: tuple[DataGrid, ...], settings: Mapping[str, Any]) -> tuple[DataGrid, ...]:
    """Set each setting in every grid whose data takes it."""
    for key in settings:
        if not any(grid.takes(key) for grid in grids):
            if len(grids) == 1 and isinstance(grids[0].source, Path):
                # Its error says what the file was taken for.
                registry.checked_settings(grids[0].source, {key: settings[key]})
            choices = dict.fromkeys(name for grid in grids for name in grid.defaults)
            raise ValueError(unknown("setting of this data", key, choices))
    # A list, since each grid reads the values, and an iterator gives them only once.
    settings = {key: list(value) if isinstance(value, Iterator) else value for key, value in settings.items()}
    return tuple(grid.with_axes({key: value for key, value in settings.items() if grid.takes(key)}) for grid in grids)


def axis(key: str, value: Any) -> list[Any]:
    """The values that a setting takes."""
    values = as_list(value)
    if not values:
        raise ValueError(f"The list of values for {key} is empty.")
    return values


def as_list(value: Any) -> list[Any]:
    """The items of a list, a range or an array. Anything else is a list of one."""
    # A type such as `numpy.float32` has that method too.
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [value]


def _table_per_file(table: Mapping[str, Any], folder: Path) -> list[Mapping[str, Any]]:
    """One table for each file of a folder or a glob. Any other data stands for itself."""
    name = table.get("name")
    if not isinstance(name, str | os.PathLike):
        return [table]
    text, written = _name_and_settings(os.fspath(name), folder)
    if isinstance(name, str) and registry.is_named(text):
        return [table]
    source = folder / Path(text).expanduser()
    files = members(source)
    if files == [source]:
        return [table]

    tables: list[Mapping[str, Any]] = []
    for file in files:
        of_file = {**written, **table, "name": file.relative_to(folder) if file.is_relative_to(folder) else file}
        if "label" in table:
            of_file["label"] = f"{table['label']} {file.name}"
        tables.append(of_file)
    return tables


def _name_and_settings(text: str, folder: Path) -> tuple[str, dict[str, Any]]:
    """Split `name[key=value]`, unless the brackets are part of a file's name."""
    return (text, {}) if (folder / text).exists() else parse_label(text)


def _short_label(grid: DataGrid, grids: list[DataGrid]) -> str:
    """A file goes by its bare name, unless another has the same."""
    if not isinstance(grid.source, Path) or Path(grid.label).name != grid.source.name:
        return grid.label
    files = {other.source for other in grids if isinstance(other.source, Path)}
    same_name = [file for file in files if file.name == grid.source.name]
    return grid.source.name if len(same_name) == 1 else grid.label


def _data_grid(table: Mapping[str, Any], folder: Path) -> DataGrid:
    if "name" not in table:
        raise ValueError(
            f"Each [[data]] table needs a name: a dataset, a file or a generator. This one has {', '.join(table)}."
        )
    source = table["name"]
    settings = {key: value for key, value in table.items() if key not in _GRID_KEYS}
    if isinstance(source, str | os.PathLike):
        label, written = _name_and_settings(os.fspath(source), folder)
        settings = written | settings
        is_named = isinstance(source, str) and registry.is_named(label)
        source = label if is_named else generator_named(label, folder) or _existing_file(label, folder)
    elif isinstance(source, Problem):
        label = source.name
    elif callable(source):
        source = generator_of_function(source)
        label = source.code.label
    else:
        label = "table" if hasattr(source, "columns") else "arrays"

    grid = DataGrid(
        label=str(table.get("label", label)),
        source=source,
        axes={},
        group=str(table.get("group", "")),
        solvers=solver_specs(as_list(table["solvers"]), folder) if "solvers" in table else (),
    )
    for key in settings:
        if key in grid.defaults:
            continue
        # `seed` and `batch` are settings of data too.
        if key in STUDY_KEYS and not (key in ("seed", "batch") and grid.takes(key)):
            raise ValueError(f"'{key}' belongs to the whole study. Move it above the first [[data]].")
        if not grid.takes(key):
            raise ValueError(unknown(f"setting of {label}", key, [*grid.defaults, *_GRID_KEYS]))
    return grid.with_axes(settings)


def _existing_file(name: str, folder: Path) -> Path:
    file = folder / Path(name).expanduser()
    if not file.exists():
        raise ValueError(f"There is no file {file}. {unknown('dataset', name, list(registry.DATASETS))}")
    return file


def _is_pair_of_arrays(items: list[Any] | tuple[Any, ...]) -> bool:
    """Tells `(X, y)` from a list of two sources, by whether the second could be y."""
    if len(items) != 2:
        return False
    second = items[1]
    if hasattr(second, "shape"):
        return len(second.shape) == 1 or not hasattr(second, "columns")
    return isinstance(second, list) and all(isinstance(value, int | float) for value in second)
