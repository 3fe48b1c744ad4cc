import pytest

from lsqbench.cluster.luggage import pack
from lsqbench.measure.conducting import entrants_of
from lsqbench.plan.planning import plan
from lsqbench.plan.study import make_study

FILES = {
    "mine.py": "import near\nfrom kit.deep import tool\n\ndef solve(X, y):\n    import late\n    open('tables/w.txt')",
    "near.py": "import importlib\nimportlib.import_module('by_name')\nopen('.env')",
    "late.py": "",
    "by_name.py": "this is not Python",
    "kit/__init__.py": "from . import sibling",
    "kit/sibling.py": "",
    "kit/deep/tool.py": "",
    "tables/w.txt": "1",
}
UNRELATED = ["other.py", "kit/unused.py", "tables/payroll.csv", ".env"]


def luggage_of(solver, data="synthetic"):
    jobs = plan(make_study(None, [solver], data))
    return pack(entrants_of(jobs), jobs)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in (FILES | dict.fromkeys(UNRELATED, "")).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("solver", ["mine.py:solve", "mine:solve"])
def test_what_a_solver_names_travels_and_nothing_else(project, solver):
    assert luggage_of(solver).files == {project / name: text.encode() for name, text in FILES.items()}


def test_a_function_brings_the_module_that_it_imports_when_called(project):
    scope = {"__name__": "__main__"}
    exec("def solve(X, y):\n    import late", scope)
    assert set(luggage_of(scope["solve"]).files) == {project / "late.py"}


def test_synthetic_data_and_built_in_solvers_need_no_files(project):
    luggage = luggage_of("qr")
    assert (luggage.files, luggage.public) == ({}, {})


def test_public_data_travels(public_data):
    assert luggage_of("qr", "california").public == {"housing.csv": (public_data / "housing.csv").read_bytes()}
