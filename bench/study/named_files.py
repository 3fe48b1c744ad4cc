"""Find the files other than modules that the user's code may read, from the names in it. Nothing is executed."""

import ast
import os
import pickletools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .local_code import local_code, syntax_of
from .solver_specs import SolverSpec

# With one of these, code finds a file from its own place, and not from the working folder.
_OWN_PLACE = {"__file__", "resources", "get_data"}
_WRITERS = {"save", "savez", "savez_compressed", "savetxt", "savefig", "to_csv", "write_text", "write_bytes", "touch"}


class NamedFile(NamedTuple):
    """A file that the code or a setting names.

    Attributes:
        path: Absolute if `is_beside_code`. Otherwise as it is named, from the working folder.
        is_beside_code: The code finds it from its own place, so it has to move with the code.
    """

    path: Path
    is_beside_code: bool


def named_files(spec: SolverSpec, settings: Iterable[object]) -> set[NamedFile]:
    """The files that exist of those that a solver or a generator names, in its code or in these settings."""
    given = {str(value) for value in settings if isinstance(value, str | Path)}
    texts = [text for _, text, _ in pickletools.genops(spec.pickled)] if spec.pickled else []
    # A pickled function also names its variables, and the script that defined it.
    pickled = {text for text in texts if isinstance(text, str) and Path(text).suffix not in ("", ".py")}
    modules = local_code([spec]).files
    found = {NamedFile(path, is_beside_code=False) for path in _files_under(Path(), given | pickled)}
    for module in modules:
        if not (tree := syntax_of(module)):
            continue
        nodes = list(_nodes_that_may_read(tree))
        names = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        beside: set[Path] = set()
        if any(getattr(node, "id", getattr(node, "attr", None)) in _OWN_PLACE for node in nodes):
            relative = {name for name in names | given if not Path(name).is_absolute()}
            beside = {path.resolve() for path in _files_under(module.parent, relative)}
        found |= {NamedFile(path, is_beside_code=True) for path in beside}
        found |= {NamedFile(path, False) for path in _files_under(Path(), names) if path.resolve() not in beside}
    return {file for file in found if file.path.resolve() not in modules}


def _files_under(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """The files with these names in the folder, or in a folder within it that has one of the names."""
    names = {name for name in names if name.strip("./")}
    for inner in [folder, *(folder / name for name in names if _is_readable(folder / name, Path.is_dir))]:
        yield from (inner / name for name in names if _is_readable(inner / name, Path.is_file))


def _is_readable(path: Path, is_of_kind: Callable[[Path], bool]) -> bool:
    # A long text is no name of a file, and /proc and /sys hold no data.
    with suppress(OSError, ValueError):
        return is_of_kind(path) and os.access(path, os.R_OK) and path.parts[:2] not in (("/", "proc"), ("/", "sys"))
    return False


def _nodes_that_may_read(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the tree, but for the part that runs only as a script, and the calls that write a file."""
    match node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
            return
        case ast.Call(func=ast.Attribute(attr=name)) if name in _WRITERS:
            return
        case ast.Call(func=ast.Name(id="open"), args=[_, ast.Constant(value=str(mode)), *_]) if "r" not in mode:
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _nodes_that_may_read(child)
