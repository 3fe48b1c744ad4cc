"""`lsqbench history`, on real repositories and on pytest-benchmark's files."""

import json
import math
import re

import pandas as pd
import pytest
from projects import SMALL, Project, solver_source, use_fewer_pairs

import lsqbench
from lsqbench.cli import main

RAISES = "def solve(X, y): raise RuntimeError('no such luck')"
OPTIONS = {"solvers": "mine:solve", "rows": 50, "cols": 3, "time_tolerance": 0.5}


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    monkeypatch.chdir(project.root)
    use_fewer_pairs(monkeypatch)
    return project


def test_each_change_is_traced_to_its_commit_and_a_second_run_measures_nothing(project, tmp_path):
    sources = [solver_source(), solver_source(1e-3), "import not_there", solver_source(1e-3, error=1e-10)]
    subjects = ["Start", "<b>Wait</b> longer $x$", "=Break", "Round"]
    ids = [project.commit({"mine.py": source}, subject) for source, subject in zip(sources, subjects, strict=True)]
    before = project.state()
    out, builds = tmp_path / "out", tmp_path / "builds"
    options = OPTIONS | {"out": out, "build": f'git rev-parse HEAD >> "{builds}"'}
    history = lsqbench.history("HEAD~3..", **options)

    changes = history.changes[["commit", "commits_between", "measure", "is_worse"]].to_numpy().tolist()
    assert changes == [[ids[1], 0, "time", True], [ids[3], 1, "digits", True]]
    assert history.table["commit"].tolist() == ids
    assert "not_there" in history.table["message"][2]
    assert (history.creep.empty, history.doubts, project.state()) == (True, (), before)
    assert "<b>Wait" not in history.page.read_text(encoding="utf-8")
    assert "'=Break" in (out / "history.csv").read_text(encoding="utf-8")
    assert {"time-by-commit.png", "digits-by-commit.svg"} <= {file.name for file in (out / "charts").iterdir()}

    again = lsqbench.history(f"{ids[0]}..main", **options, report=False)
    pd.testing.assert_frame_equal(again.table, history.table)
    assert sorted(builds.read_text().split()) == sorted(ids)


def test_losses_too_small_one_by_one_are_reported_from_the_first_commit_that_answers(project, tmp_path, capsys):
    project.commit({"mine.py": RAISES})
    for step in range(3):
        project.commit({"mine.py": solver_source(error=1e-12 * 5**step)})
    options = ["--solver", "mine:solve", *SMALL, "--time-tolerance=0.5", "--out", str(tmp_path / "out"), "--no-report"]
    assert main(["history", "HEAD~3..HEAD", *options]) == 0
    printed = capsys.readouterr().out
    assert "1.4 digits fewer from end to end" in printed
    assert printed.endswith("Changes at 1 commit, and a gradual loss in 1 case. Measured 4 of 4 commits.\n")


def test_a_solver_that_stops_answering_is_explained_and_one_that_never_answers_is_not_judged(project, tmp_path):
    for source in (solver_source(), RAISES, RAISES):
        project.commit({"mine.py": source})
    options = OPTIONS | {"out": tmp_path / "out", "report": False}
    assert "no such luck" in lsqbench.history("HEAD~2..HEAD~1", **options).changes["message"][0]
    (doubt,) = lsqbench.history("HEAD~1..HEAD", **options).doubts
    assert "no such luck" in doubt


def test_ends_that_do_not_import_do_not_count_as_measured(project, tmp_path):
    for number, source in enumerate(("import absent", RAISES, RAISES, "import absent")):
        project.commit({"mine.py": source}, f"Number {number}")
    printed = str(lsqbench.history("HEAD~3..HEAD", **OPTIONS, out=tmp_path / "out", report=False))
    assert "Measured 2 of 4 commits, and 2 did not build or import." in printed
    assert re.search(
        r"No commit before \w+ Number 1 was measured.*No commit after \w+ Number 2 was", printed, re.DOTALL
    )


def test_a_commit_that_failed_is_tried_again_once_a_library_is_installed(project, tmp_path, monkeypatch):
    for source in (RAISES, RAISES, "import needed\n" + RAISES):
        project.commit({"mine.py": source})
    options = OPTIONS | {"out": tmp_path / "out", "report": False}
    assert lsqbench.history("HEAD~2..HEAD", **options).table["status"].tolist() == ["error", "error", "failed"]
    Project(tmp_path / "libraries").write({"needed.py": "", "needed-1.dist-info/METADATA": "Name: needed"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "libraries"))
    monkeypatch.syspath_prepend(tmp_path / "libraries")
    assert lsqbench.history("HEAD~2..HEAD", **options).table["status"].tolist() == ["error"] * 3


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ("HEAD", "Write the range as FIRST..LAST"),
        ("HEAD~1...HEAD", "Write the range as FIRST..LAST"),
        ("HEAD..HEAD~1", "Put the older commit first"),
        ("HEAD..HEAD", "only one commit"),
        ("HEAD~1..HEAD", "No two commits.*no package or module 'mine'"),
    ],
)
def test_bad_input_is_named(project, tmp_path, span, message):
    project.commit({})
    project.commit({})
    with pytest.raises(ValueError, match=message):
        lsqbench.history(span, **OPTIONS, out=tmp_path / "out")


def save(folder, number, seconds, day, is_dirty=False):
    """A file as `--benchmark-autosave` writes it, with only what is read."""
    stats = {"rounds": 100, "median": seconds, "data": [seconds * (1 + 0.001 * math.sin(i)) for i in range(100)]}
    document = {
        "datetime": f"2026-02-{number:02}T00:00:00+00:00",
        "commit_info": {"id": f"{day:x}" * 40, "time": f"2026-01-{day:02}T00:00:00+01:00", "dirty": is_dirty},
        "benchmarks": [{"name": "test_solve", "fullname": "test_speed.py::test_solve", "stats": stats}],
    }
    folder.mkdir(exist_ok=True, parents=True)
    (folder / f"{number:04}_saved.json").write_text(json.dumps(document))


def test_saved_benchmarks_give_the_same_report_in_the_order_of_their_commits(tmp_path, capsys):
    folder = tmp_path / ".benchmarks/Linux-CPython"
    for number, (seconds, day) in enumerate([(5.0, 3), (9.0, 1), (1.0, 2), (1.0, 1)], start=1):
        save(folder, number, seconds, day)
    save(folder, 5, 5.0, 3, is_dirty=True)
    assert main(["history", str(folder.parent), "--out", str(tmp_path / "out")]) == 0
    assert "At 33333333:" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "out/history.csv", dtype={"commit": str})
    assert table["seconds"].tolist() == [1, 1, 5, 5]
    assert table["commit"].str[:4].tolist() == ["1111", "2222", "3333", "0005"]
    assert (tmp_path / "out/charts/time-by-commit.svg").exists()

    save(folder.with_name("Darwin-CPython"), 6, 1.0, 4)
    with pytest.raises(ValueError, match="several folders"):
        lsqbench.history(folder.parent, out=tmp_path / "out")
