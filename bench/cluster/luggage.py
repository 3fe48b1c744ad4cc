"""Carry the user's files to a machine that shares no disk with this one, and lay them out there as they lie here."""

import ast
import inspect
import os
import pickletools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from lsqbench.datasets import catalogue, identity, public

from ..measure.cases import Result
from ..plan.entrants import Entrant
from ..plan.fingerprints import is_installed
from ..plan.planning import Job

# Marks a file among a result's sources that lies on the worker.
ON_WORKER = "worker:"
# A script that holds a solver may well name a huge table too, which the solver never reads.
_LARGEST_NAMED_FILE = 64 * 2**20


@dataclass(frozen=True)
class Luggage:
    """Paths are the client's.

    Attributes:
        import_path: The folders of `sys.path` that hold no installed packages.
        public: The files of the named datasets.
    """

    files: dict[Path, bytes]
    working_folder: Path
    import_path: list[Path]
    public: dict[str, bytes]


def pack(entrants: Sequence[Entrant], jobs: Sequence[Job]) -> Luggage:
    import_path = [Path(folder).resolve() for folder in sys.path if not is_installed(f"{folder}/")]
    files: set[Path] = set()
    for entrant in entrants:
        if entrant.file:
            files |= {entrant.file} | _named(_words_in_file(entrant.file), [entrant.file.parent, *import_path])
        elif entrant.own:
            texts = (
                [text for _, text, _ in pickletools.genops(entrant.pickled)] if entrant.pickled else [entrant.module]
            )
            files |= _named(_words(texts), [Path.cwd(), *import_path])
    datasets = {job.recipe.source for job in jobs if not job.recipe.own}
    names = {
        name for dataset in datasets if not identity.missing(dataset) for name in catalogue.DATASETS[dataset].files
    }
    return Luggage(
        {file: file.read_bytes() for file in files},
        Path.cwd(),
        import_path,
        {name: public.locate(name).read_bytes() for name in names},
    )


class Mirror:
    """The client's folders, under a scratch folder on the worker."""

    def __init__(self, scratch: Path) -> None:
        self._root, self._public = scratch / "client", scratch / "public"

    def move_in(self, luggage: Luggage) -> None:
        """Write the files, and give this process the client's working folder and import path."""
        files = {self._path(file): content for file, content in luggage.files.items()}
        files |= {self._public / name: content for name, content in luggage.public.items()}
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        self._path(luggage.working_folder).mkdir(parents=True, exist_ok=True)
        os.chdir(self._path(luggage.working_folder))
        sys.path[:0] = [str(self._path(folder)) for folder in luggage.import_path]
        os.environ["LSQBENCH_DATA"] = str(self._public)

    def entrant(self, entrant: Entrant) -> Entrant:
        return replace(entrant, file=self._path(entrant.file)) if entrant.file else entrant

    def result(self, result: Result) -> Result:
        """With the client's paths in place of the mirror's."""
        root = str(self._root)
        sources = {
            file.removeprefix(root) if file.startswith(root) else ON_WORKER + file: stamp
            for file, stamp in result.sources.items()
        }
        message = result.columns["message"].replace(root, "")
        return replace(result, sources=sources, columns=result.columns | {"message": message})

    def _path(self, path: Path) -> Path:
        return self._root / path.relative_to(path.anchor)


def _named(words: set[str], roots: Iterable[Path]) -> set[Path]:
    """The modules and files in these folders that the words name, and those that they name in turn.

    Reading the code finds an import that only some call would reach, and runs nothing on the client.
    """
    listing = cache(_listing)
    words, folders, files = {*words, "__init__"}, set(roots), set[Path]()
    while found := {path for folder in folders for word, path in listing(folder) if word in words} - folders - files:
        for path in found:
            (folders if path.is_dir() else files).add(path)
            words |= _words_in_file(path)
    return files


def _listing(folder: Path) -> list[tuple[str, Path]]:
    """What may travel, under each word that would name it. The workers have their own lsqbench."""
    entries = []
    with suppress(OSError):
        for path in folder.iterdir():
            if path.name.startswith(".") or path.name == "lsqbench" or not os.access(path, os.R_OK):
                continue
            if module := inspect.getmodulename(path):
                entries.append((module, path))
            if path.is_dir() or (path.is_file() and path.stat().st_size <= _LARGEST_NAMED_FILE):
                entries.append((path.name, path))
    return entries


def _words_in_file(file: Path) -> set[str]:
    if file.suffix == ".py":
        # Loading it will report the error, with its place.
        with suppress(SyntaxError, ValueError, IsADirectoryError):
            return _words(_imports_and_literals(ast.parse(file.read_bytes())))
    return set()


def _imports_and_literals(tree: ast.AST) -> Iterator[object]:
    for node in ast.walk(tree):
        match node:
            case ast.alias(name=text) | ast.ImportFrom(module=text):
                yield text
            case ast.Constant(value=literal):
                yield literal


def _words(texts: Iterable[object]) -> set[str]:
    """The steps of each text, read both as a path and as a module's name."""
    return {word for text in texts if isinstance(text, str) for word in (*text.split("/"), *re.split("[/.]", text))}
