"""Private copies of the user's project at its revisions, and where a solver is found in each."""

import os
import pkgutil
import shutil
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lsqbench.common.git import Commit
from lsqbench.common.import_roots import BUILD_EXAMPLE, ImportRoots
from lsqbench.common.text import listed

from ..study.solver_specs import SolverSpec
from ..worker.supervised import SupervisedProcess
from .builder import BUILD, SOURCE, BuildReply, BuildRequest
from .installation import compiled_modules, import_path, installed_files, top_level_modules
from .repository import Repository

# Where a package that is in none of the usual folders is looked for.
_OTHER_PLACES = ("*", "*/*", "*/*/*")


@dataclass(frozen=True)
class Checkout:
    """One revision, ready to be imported unless `failure` says why not."""

    commit: Commit
    folder: Path
    roots: ImportRoots
    failure: str = ""

    def located(self, spec: SolverSpec) -> SolverSpec:
        """The solver in this revision. A file outside the repository is the same for all revisions."""
        if spec.file is None or not spec.file.is_relative_to(self.roots.working_tree):
            return spec
        return replace(spec, file=self.folder / SOURCE / spec.file.relative_to(self.roots.working_tree))


class Checkouts:
    """Makes checkouts in a temporary folder, which goes when this is closed or this process ends."""

    def __init__(self, repository: Repository, solvers: Sequence[SolverSpec], build: str | None) -> None:
        self._repository = repository
        self._build = build
        pythons = dict.fromkeys(spec.python for spec in solvers)
        self._import_path = [entry for python in pythons for entry in import_path(python)]
        self._installed = installed_files(repository, self._import_path)
        self._own_modules = {spec.module.partition(".")[0] for spec in solvers if spec.module}
        self._own_modules |= top_level_modules(self._installed)
        self._is_outside = all(spec.file and not spec.file.is_relative_to(repository.root) for spec in solvers)
        self._made: dict[tuple[str, bool], Checkout] = {}
        self._builder = SupervisedProcess("lsqbench.revisions.builder", os.environ)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._builder.close()

    def of(self, commit: Commit, from_working_tree: bool = False) -> Checkout:
        key = commit.id, from_working_tree
        if key not in self._made:
            try:
                self._builder.channel.send(BuildRequest(self._repository.root, *key, self._build))
                reply: BuildReply = self._builder.channel.recv()
            except (EOFError, OSError):
                raise OSError(f"Checking out {commit.short} broke off. {self._builder.describe_exit()}") from None
            folders, ambiguity = self._import_folders(reply.folder)
            roots = self._import_roots(folders, reply.folder / SOURCE)
            self._made[key] = Checkout(commit, reply.folder, roots, reply.failure or ambiguity)
        return self._made[key]

    def keep_only(self, commits: Sequence[Commit]) -> None:
        """Free the disk of the other checkouts."""
        for key, checkout in list(self._made.items()):
            if checkout.commit not in commits:
                shutil.rmtree(self._made.pop(key).folder, ignore_errors=True)

    def _import_folders(self, folder: Path) -> tuple[list[Path], str]:
        """Where a checkout's modules are, and a message if that is ambiguous."""
        source = folder / SOURCE
        folders = [folder / BUILD, *(source / path for path in self._usual_folders() if (source / path).is_dir())]
        for package in sorted(self._own_modules):
            if package in _modules_in(folders):
                continue
            found = _folders_holding(package, source)
            # A guess could pick an old copy, which is the same in every revision and so always passes.
            if len(found) > 1:
                places = listed(f"{place.relative_to(source).as_posix()}/" for place in found)
                advice = f"Run lsqbench in the folder that has the right one, or pass {BUILD_EXAMPLE}"
                return folders, f"There is a '{package}' in each of {places}. {advice}"
            folders += found
        return folders, ""

    def _import_roots(self, folders: Sequence[Path], source: Path) -> ImportRoots:
        root, usual = self._repository.root, self._usual_folders()
        # Even if this revision lacks one of the working tree's packages, an installed copy must not stand in.
        packages = self._own_modules | _modules_in([root / path for path in usual], only_packages=True)
        unbuilt: set[str] = set()
        if not self._build:
            originals = [root / place.relative_to(source) for place in folders if place.is_relative_to(source)]
            unbuilt = compiled_modules([*self._installed, *_files_in(originals, packages)])
        return ImportRoots(
            tuple(map(str, folders)),
            frozenset(packages - {"lsqbench"}),
            str(root),
            self._is_outside,
            frozenset(unbuilt),
        )

    def _usual_folders(self) -> list[Path]:
        """From the repository's top: where the user works, and what an editable install has put on the path."""
        root, here = self._repository.root, self._repository.subfolder
        on_path = [Path(entry).resolve() for entry in self._import_path if "-packages" not in entry]
        within = [path.relative_to(root) for path in on_path if path.is_relative_to(root)]
        return list(dict.fromkeys([here, here / "src", Path(), Path("src"), *within]))


def _modules_in(folders: Sequence[Path], only_packages: bool = False) -> set[str]:
    found = pkgutil.iter_modules([str(folder) for folder in folders])
    return {module.name for module in found if module.ispkg or not only_packages}


def _files_in(folders: Sequence[Path], packages: Set[str]) -> Iterator[Path]:
    """Those directly in the folders and those of these packages, each from its folder on."""
    for folder in folders:
        for pattern in ("*", *(f"{package}/**/*" for package in packages)):
            yield from (file.relative_to(folder) for file in folder.glob(pattern))


def _folders_holding(package: str, source: Path) -> list[Path]:
    """The folders that have this package or module and are no packages themselves."""
    found = {file.parent.parent for place in _OTHER_PLACES for file in source.glob(f"{place}/{package}/__init__.py")}
    found |= {file.parent for place in _OTHER_PLACES for file in source.glob(f"{place}/{package}.py")}
    folders = sorted(folder for folder in found if not (folder / "__init__.py").exists())
    # `pip install .` leaves a copy in build/, which git may not have been told to ignore.
    return [folder for folder in folders if "build" not in folder.relative_to(source).parts] or folders
