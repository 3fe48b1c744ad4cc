"""A run's folder repeats the run, and nothing but `lsqbench run` executes what it keeps."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lsqbench
from lsqbench.api.run import define_study
from lsqbench.cli import main
from lsqbench.record import read_run
from lsqbench.store.kept_files import write_kept_files
from lsqbench.study.definition import make_study
from lsqbench.study.keeping import KeptStudy
from lsqbench.study.planning import plan

# Each leaves a mark in the working folder when it is imported.
FILES = {
    "code/mine.py": """
import numpy as np
open("executed", "w").close()

def solve(X, y, shift=0, seed=0):
    from parts.noise import noise
    return np.linalg.lstsq(X, y)[0] + noise(seed) * 10.0**-shift
""",
    "code/parts/__init__.py": "",
    "code/parts/noise.py": "from .size import SIZE\ndef noise(seed): return SIZE * (1 + seed % 7)",
    "code/parts/size.py": "SIZE = 0.1",
    "code/private.py": "PASSWORD = 'never imported'",
    "gen.py": """
import numpy as np
import scipy
open("executed", "w").close()

def make(rows=30, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X, X.sum(axis=1) + np.cos(np.arange(rows))
""",
    "sales.csv": "area,price\n" + "".join(f"{area},{area * 3 + area % 5}.25\n" for area in range(7000, 7020)),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Marker:
    """A solver that leaves a mark when it is unpickled."""

    def __call__(self, X, y):
        return np.linalg.lstsq(X, y)[0]

    def __getstate__(self):
        return "state"

    def __setstate__(self, state):
        Path("executed").touch()


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """A run's folder that has been moved, after which all that it was made from was deleted."""
    home, elsewhere = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("elsewhere")
    write(home, FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        solvers = ["code/mine.py:solve[shift=[3,12]]", Marker()]
        data = ["gen.py:make[rows=[2e1,40]]", "sales.csv[target=price]"]
        lsqbench.run(solvers=solvers, data=data, repeats=2, accuracy_only=True, out="out", report=False)
    shutil.move(home / "out", elsewhere / "sent")
    shutil.rmtree(home)
    return elsewhere / "sent"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_moved_run_repeats_itself_and_stays_as_it_was(sent, tmp_path):
    before = contents(sent)
    write(tmp_path, {"renamed.csv": FILES["sales.csv"]})
    again = lsqbench.run(sent, data="renamed.csv", out="again", report=False)
    same = ["problem", "solver", "status", "digits", "shift", "seed", "solver_seed"]
    pd.testing.assert_frame_equal(again.table[same], read_run(sent).table[same])
    assert len(again.table) == 18
    assert again.table.query("shift == 3")["digits"].nunique() == 6
    assert "the same versions" in again.notes[0]
    assert contents(sent) == before
    assert len(plan(define_study("again", None, None))) == 6


def test_the_folder_keeps_the_imported_code_and_no_data(sent):
    kept = {file.name: text for file, text in contents(sent / "run-study").items()}
    code = {"mine.py", "__init__.py", "noise.py", "size.py", "gen.py", "function-1.pickle"}
    assert kept.keys() == {*code, "study.json"}
    assert read_run(sent).study["libraries"]["numpy"] == np.__version__


def test_opening_and_comparing_a_run_execute_none_of_its_code(sent, monkeypatch):
    monkeypatch.setattr("pickle.loads", None)
    monkeypatch.syspath_prepend(sent / "run-study/code-1")
    run = read_run(sent)
    assert "mine.py" in repr(run)
    assert lsqbench.compare(sent, sent).passed
    assert lsqbench.figures(run)
    assert not Path("executed").exists()
    assert not {"gen", "mine", "parts"} & sys.modules.keys()


def test_a_run_is_never_repeated_into_itself(sent, tmp_path, capsys):
    write(tmp_path, {"sales.csv": FILES["sales.csv"]})
    (tmp_path / "link").symlink_to(sent)
    for out in (sent, "link", sent / "run-study/new"):
        assert main(["run", str(sent), "--out", str(out)]) == 2
        assert "would overwrite it" in capsys.readouterr().err


def test_all_that_is_lacking_is_listed_at_once(sent, tmp_path):
    shutil.copytree(sent, "copy")
    next(Path("copy").rglob("size.py")).unlink()
    write(tmp_path, {"sales.csv": FILES["sales.csv"].replace("7011,", "7012,")})
    with pytest.raises(ValueError, match=r"(?s)--data FILE.*fingerprint of sales.csv is not.*lacks run-study.*size.py"):
        define_study("copy", None, None)


def test_other_versions_and_edited_code_are_told(sent, tmp_path):
    shutil.copytree(sent, "copy")
    write(tmp_path, {"sales.csv": FILES["sales.csv"]})
    next(Path("copy").rglob("size.py")).write_text("SIZE = 1")
    file = Path("copy/run-study/study.json")
    manifest = json.loads(file.read_text())
    manifest["libraries"] |= {"scipy": "0.1", "long-gone": "2"}
    file.write_text(json.dumps(manifest))
    versions, edits = define_study("copy", None, None).notes
    assert "scipy 0.1 then" in versions
    assert "long-gone 2 then, not installed now" in versions
    assert "numpy" not in versions
    assert "size.py" in edits

    manifest["solvers"][0]["python"] = "gone/bin/python"
    file.write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="gone/bin/python, which is not here"):
        define_study("copy", None, None)

    manifest["solvers"][0]["file"] = "../../sales.csv"
    file.write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="outside its folder"):
        define_study("copy", None, None)


def kept(study):
    """Only the kept study of a run, which is all that repeating reads."""
    write_kept_files(Path("run"), KeptStudy(study).files)
    return "run"


@pytest.mark.parametrize("name", ["default", "accuracy"])
def test_a_kept_study_plans_the_same_jobs(name):
    study = make_study(name, None, None, repeats=2, threads=[1, 2])
    assert plan(define_study(kept(study), None, None)) == plan(study)


def test_data_and_weights_in_memory_must_be_given_again():
    X, y, weights = np.vander(np.arange(9.0), 2), np.cos(np.arange(9)), [0.123456] * 9
    run = kept(make_study(None, "qr", (X, y), weights=weights))
    assert "0.123456" not in Path("run/run-study/study.json").read_text()
    with pytest.raises(ValueError, match=r"(?s)setting weights.*given in memory"):
        define_study(run, None, None)
    with pytest.raises(ValueError, match="fingerprint"):
        define_study(run, None, (X, -y), weights=weights)
    (job,) = plan(define_study(run, None, (X, y), weights=weights))
    assert job.problem.settings == {"weights": "<array>"}


def test_a_closure_that_holds_data_is_not_kept():
    secret = np.arange(1e5)
    run = kept(make_study(None, lambda X, y: secret, "prices"))
    assert [file.name for file in Path("run/run-study").iterdir()] == ["study.json"]
    with pytest.raises(ValueError, match="holds data as well as code"):
        define_study(run, None, None)
    assert [spec.label for spec in define_study(run, "qr", None).solvers] == ["qr"]


def test_modules_keep_their_places(tmp_path):
    files = {
        "project/solvers/mine.py": "import sys\nsys.path.insert(0, HERE / '../lib')\nimport shared",
        "project/lib/shared.py": "",
        "package/inner.py": "import beside",
        "beside.py": "",
    }
    write(tmp_path, files)
    study = define_study(kept(make_study(None, ["project/solvers/mine.py:f", "package.inner:f"], None)), None, None)
    assert (study.solvers[0].file.parent / "../lib/shared.py").is_file()
    (folder,) = study.import_path
    assert (folder / "package/inner.py").is_file()
    assert (folder / "beside.py").is_file()
    write(tmp_path, {"beside.py": "EDITED = True"})
    with pytest.raises(ValueError, match="would be imported in its place"):
        define_study("run", None, None)


def test_a_folder_of_the_users_is_not_overwritten(tmp_path):
    write(tmp_path, {"out/run-study/notes.txt": "mine"})
    with pytest.raises(ValueError, match="is not from a run"):
        lsqbench.run(solvers="qr", data="prices", out="out")


def test_an_older_run_says_that_it_cannot_repeat_itself():
    with pytest.raises(ValueError, match="older runs lack"):
        lsqbench.run(Path(__file__).parents[2] / "records/v1")


def test_a_numpy_type_and_a_problem_of_dataframes_can_be_kept():
    problem = lsqbench.Problem("frame", pd.DataFrame(np.eye(4, 2)), pd.Series(np.ones(4)))
    (job,) = plan(define_study(kept(make_study(None, "qr", problem, dtype=np.float64)), None, problem))
    assert job.problem.settings == {"dtype": "float64"}


def test_a_function_from_python_keeps_what_it_imports_from_run_to_run(tmp_path, monkeypatch):
    write(tmp_path, {"home/lazy/part.py": "", "home/config.py": "PASSWORD = 1"})
    monkeypatch.chdir("home")
    source = "def solve(X, y):\n    import scipy, rich\n    from lazy import part\n    return part.config"
    exec(source, namespace := {"__name__": "__main__"})
    first = KeptStudy(make_study(None, namespace["solve"], None))
    assert set(first.files) == {"study.json", "function-1.pickle", "code-1/lazy/part.py"}
    assert "rich" in first.manifest["libraries"]

    monkeypatch.chdir(tmp_path)
    write_kept_files(Path("run"), first.files)
    again = define_study("run", None, None)
    monkeypatch.syspath_prepend(*again.import_path)
    assert KeptStudy(again).manifest == first.manifest


@pytest.mark.parametrize(
    ("reading", "setting", "place"),
    [
        ("(Path(__file__).parent / 'tables' / 'shift.txt').read_text()", "", "run/run-study/code-1/tables/shift.txt"),
        ("open('tables/shift.txt').read()", "", "tables/shift.txt"),
        ("open(file).read()", "[file=tables/shift.txt]", "tables/shift.txt"),
    ],
)
@pytest.mark.parametrize("is_generator", [False, True])
def test_a_file_that_the_code_reads_is_required_and_never_copied(
    tmp_path, monkeypatch, reading, setting, place, is_generator
):
    source = f"def f(X=0, y=0, file=''):\n    open('log.txt', 'a')\n    return {reading}\n"
    source += "if __name__ == '__main__':\n    open('input.txt')"
    write(tmp_path / "home", {"mine.py": source, "tables/shift.txt": "private", "log.txt": "", "input.txt": ""})
    monkeypatch.chdir("home")
    name = f"mine.py:f{setting}"
    first = KeptStudy(make_study(None, "qr", name) if is_generator else make_study(None, name, "prices"))
    assert "does not keep shift.txt, which" in first.notes[0]
    assert not any(b"private" in content for content in first.files.values())

    monkeypatch.chdir(tmp_path)
    write_kept_files(Path("run"), first.files)
    with pytest.raises(ValueError, match="may read") as refusal:
        define_study("run", None, None)
    (line,) = str(refusal.value).splitlines()[1:]
    assert Path(line.split("Copy it to ")[1].split(", or")[0]).resolve() == (tmp_path / place).resolve()
    for content, has_changed in (("private", False), ("other", True)):
        write(tmp_path, {place: content})
        assert ("has changed" in " ".join(define_study("run", None, None).notes)) is has_changed


def test_a_repeat_says_which_solver_gave_other_answers(tmp_path, monkeypatch):
    source = "import os, numpy\ndef solve(X, y): return numpy.linalg.lstsq(X, y)[0] * float(os.environ['FACTOR'])"
    write(tmp_path, {"mine.py": source})
    monkeypatch.setenv("FACTOR", "1.001")
    lsqbench.run(solvers=["mine.py:solve", "lstsq"], rows=30, cond=10, accuracy_only=True, out="first", report=False)
    monkeypatch.setenv("FACTOR", "1.000001")
    lsqbench.run("first", out="second", report=False)
    (note,) = (note for note in read_run("second").notes if "digits" in note)
    assert note.startswith("The digits of mine.py:solve differ")
    assert all(part in note for part in ("1 of 2 cases", "had 3.0", "now has 6.0"))
