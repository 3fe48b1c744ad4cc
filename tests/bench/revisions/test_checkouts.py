"""Each side imports its own revision, from a copy that leaves the user's repository alone."""

import json
import sys
from contextlib import closing

import pytest
from projects import Project

from lsqbench.revisions.cases import Workload
from lsqbench.revisions.checkouts import Checkouts
from lsqbench.revisions.repository import Repository
from lsqbench.revisions.side import Side
from lsqbench.study.definition import make_study
from lsqbench.worker.protocol import FaultError

SOLVER = "import numpy as np\nfrom .value import VALUE\ndef solve(X, y):\n    return np.full(X.shape[1], VALUE)\n"


def package(value, folder=""):
    return {f"{folder}pkg/__init__.py": SOLVER, f"{folder}pkg/value.py": f"VALUE = {value}\n"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "my project")
    monkeypatch.chdir(project.root)
    return project


def answers(project, solver="pkg:solve", build=None):
    """What the solver returns at HEAD and in the working tree, or why it cannot be loaded."""
    repository = Repository(project.root)
    workload = Workload(make_study(None, solver, None, rows=5, cols=1))
    (job,), (spec,), ((problem, _),) = workload.jobs, workload.solvers, workload.problems
    found = []
    with Checkouts(repository, [spec], build) as checkouts:
        for from_working_tree in (False, True):
            checkout = checkouts.of(repository.commit("HEAD"), from_working_tree)
            with closing(Side(checkout, job)) as side:
                try:
                    side.prepare(job, problem, spec)
                    found.append(side.worker.answer(spec.label)[0])
                except FaultError as fault:
                    found.append(fault.message)
    assert not checkout.folder.exists()
    return found


@pytest.mark.parametrize("folder", ["", "src/", "bindings/python/"])
def test_the_package_is_found_in_any_layout_and_an_installed_copy_is_not_used(project, tmp_path, monkeypatch, folder):
    project.commit(package(1, folder))
    project.write(package(2, folder))
    installed = Project(tmp_path / "site-packages")
    installed.write(package(3))
    monkeypatch.setenv("PYTHONPATH", str(installed.root))
    before = project.state()
    assert answers(project) == [1, 2]
    assert project.state() == before


def install(folder, files, source, monkeypatch):
    """Leave what `pip install SOURCE` does."""
    records = {
        "METADATA": "Name: My_Project\nVersion: 1\n",
        "RECORD": "".join(f"{name},,\n" for name in files),
        "direct_url.json": json.dumps({"dir_info": {}, "url": source.as_uri()}),
    }
    Project(folder).write(files | {f"my_project-1.dist-info/{name}": text for name, text in records.items()})
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.syspath_prepend(folder)


@pytest.mark.parametrize("is_known_by_name", [False, True])
def test_a_solvers_file_does_not_import_the_installed_project(project, tmp_path, monkeypatch, is_known_by_name):
    named = {"pyproject.toml": "[project]\nname = 'my-project'"} if is_known_by_name else {}
    project.commit(package(1, "python/") | {"wrapper.py": "from pkg import solve"} | named)
    project.write(package(2, "python/"))
    install(tmp_path / "site-packages", package(3), tmp_path if is_known_by_name else project.root, monkeypatch)
    assert answers(project, "wrapper.py:solve") == [1, 2]


@pytest.mark.parametrize(("module", "is_installed"), [("_fast", True), ("pkg._fast", False)])
def test_compiled_code_is_not_passed_over_for_want_of_a_build(project, tmp_path, monkeypatch, module, is_installed):
    fallback = f"try:\n    import {module}\nexcept ImportError:\n    pass\n"
    project.commit(package(1) | {"pkg/__init__.py": fallback + SOLVER, ".gitignore": "*.so"})
    compiled = {f"{module.replace('.', '/')}.abi3.so": ""}
    if is_installed:
        install(tmp_path / "site-packages", compiled, project.root, monkeypatch)
    else:
        project.write(compiled)
    assert all(f"{module} is compiled, so each revision has to be built" in str(found) for found in answers(project))


def test_an_editable_installs_finder_does_not_fill_in_what_a_revision_lacks(project, tmp_path, monkeypatch):
    project.commit({"pkg/__init__.py": SOLVER})
    project.write(package(2))
    finder = f"""
import importlib.util, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name in ("pkg", "pkg.value"):
            file = "pkg/__init__.py" if name == "pkg" else "pkg/value.py"
            return importlib.util.spec_from_file_location(name, {str(project.root)!r} + "/" + file)
sys.meta_path.insert(0, Finder())
"""
    (tmp_path / "sitecustomize.py").write_text(finder)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    old, new = answers(project)
    assert ("No module named 'pkg.value' in this revision" in old, new) == (True, 2)


def test_a_module_that_comes_from_the_working_tree_by_its_path_is_an_error(project):
    source = f"import sys\nsys.path.append({str(project.root / 'lib')!r})\nfrom helper import solve\n"
    project.commit({"mine.py": source, "lib/helper.py": "def solve(X, y): return y[:1]"})
    assert all("helper was imported from the working tree" in failure for failure in answers(project, "mine:solve"))


def test_a_file_outside_the_repository_calls_each_revision(project, tmp_path):
    project.commit(package(1))
    project.write(package(2))
    (tmp_path / "wrapper.py").write_text("from pkg import solve")
    assert answers(project, f"{tmp_path / 'wrapper.py'}:solve") == [1, 2]


def test_a_file_outside_that_uses_nothing_of_the_repository_is_an_error(project, tmp_path):
    project.commit(package(1))
    (tmp_path / "wrapper.py").write_text("def solve(X, y): return y[:1]")
    assert "imports nothing from the repository" in answers(project, f"{tmp_path / 'wrapper.py'}:solve")[0]


def test_a_build_runs_in_the_copy_and_sees_its_commit_and_tags(project):
    script = (
        "import pathlib, shutil, subprocess, sys\n"
        "version = subprocess.check_output(['git', 'describe', '--tags', '--dirty'], text=True)\n"
        "pathlib.Path('code/value.py').write_text(f'VALUE = {int(version[1]) + (\"dirty\" in version)}')\n"
        "shutil.copytree('code', pathlib.Path(sys.argv[1], 'pkg'))\n"
    )
    project.commit({"code/__init__.py": SOLVER, "build.py": script})
    project.git("tag", "v7")
    project.write({"code/__init__.py": SOLVER + "\n"})
    before = project.state()
    assert answers(project, build="python build.py {build}") == [7, 8]
    assert project.state() == before
    assert "pass --build" in answers(project)[0]
    assert "exited with status 1. no compiler" in answers(project, build="python -c \"exit('no compiler')\"")[0]


def test_submodules_are_at_their_recorded_commits(project, tmp_path):
    inner = Project(tmp_path / "inner")
    inner.commit({"__init__.py": SOLVER, "value.py": "VALUE = 1"})
    project.git("submodule", "add", str(inner.root), "pkg")
    project.commit({})
    project.write({"pkg/value.py": "VALUE = 2"})
    assert answers(project) == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="git's variables hold POSIX paths here.")
def test_within_a_git_hook_the_users_index_is_left_alone(project, monkeypatch):
    project.commit(package(1))
    project.write(package(2))
    project.git("add", "--all")
    before = project.state()
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
    assert answers(project) == [1, 2]
    assert project.state() == before


@pytest.mark.parametrize("old", ["legacy/", "a/b/", "z/y/x/"])
def test_of_two_copies_of_the_package_none_is_guessed(project, old):
    project.commit(package(1, "bindings/python/") | package(3, old))
    project.write(package(2, "bindings/python/"))
    assert all(old in message and "bindings/python/" in message for message in answers(project))


def test_the_copy_that_pip_leaves_is_not_taken_for_the_package(project):
    project.commit(package(1, "packages/one/src/"))
    project.write(package(2, "packages/one/src/") | package(1, "build/lib/"))
    assert answers(project) == [1, 2]
