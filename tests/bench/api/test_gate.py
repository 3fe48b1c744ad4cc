"""`lsqbench gate`, on real repositories."""

import os
import subprocess
import time

import psutil
import pytest
from projects import SMALL, Project, solver_source, use_fewer_pairs

import lsqbench

# The tests share their machine, so only what is far past this tolerance is asserted.
LOOSE = ["--time-tolerance", "0.5"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    project.commit({"mine.py": solver_source()}, "Add the solver")
    monkeypatch.chdir(project.root)
    use_fewer_pairs(monkeypatch)
    return project


def test_an_unchanged_solver_passes_and_nothing_is_touched(project):
    project.write({"mine.py": solver_source(comment="reworded"), "notes.txt": "untracked"})
    before = project.state()
    done = project.lsqbench("gate", "main", "--solver", "mine.py:solve", *SMALL, *LOOSE, "--markdown")
    assert (done.returncode, project.state()) == (0, before), done.stdout + done.stderr
    assert done.stdout.startswith("# lsqbench gate\n\n**No regression in 1 case")
    assert project.git("rev-parse", "HEAD")[:8] in done.stdout
    assert "uncommitted changes" in done.stdout


def test_losses_of_time_digits_and_memory_are_each_found(project):
    project.write({"mine.py": solver_source(seconds=0.02, error=1e-10, megabytes=16)})
    comparison = lsqbench.gate("HEAD", solvers="mine:solve", rows=50, cols=3, time_tolerance=0.5)
    assert comparison.regressed
    assert {finding.measure for finding in comparison.findings[0] if finding.regressed} >= {"time", "digits"}
    assert comparison.table["new_digits"][0] == pytest.approx(10, abs=0.1)
    if psutil.LINUX:
        assert comparison.table["new_peak_bytes"][0] == pytest.approx(2**24, rel=0.1)


def test_an_answer_that_goes_wrong_after_the_first_call_is_found_and_so_is_a_new_set_up(project):
    later = "calls = []\ndef solve(X, y, right=solve):\n    calls.append(0)\n    return right(X, y) * len(calls)\n"
    project.write({"mine.py": solver_source() + later + "solve.setup = lambda X, y: None"})
    comparison = lsqbench.gate("HEAD", solvers="mine:solve", rows=50, cols=3, time_tolerance=0.5)
    assert {"now wrong", "new set-up"} <= {finding.summary for finding in comparison.findings[0]}


@pytest.mark.parametrize("source", ["def solve(X, y: pass", "import os\ndef solve(X, y): os.abort()"])
def test_a_change_that_breaks_the_solver_is_a_regression_and_its_repair_is_not_judged(project, source):
    project.write({"mine.py": source})
    assert lsqbench.gate("HEAD", solvers="mine:solve", rows=50, cols=3).regressed
    project.commit({})
    project.write({"mine.py": solver_source()})
    repaired = lsqbench.gate("HEAD", solvers="mine:solve", rows=50, cols=3)
    assert repaired.inconclusive
    assert "The baseline fails: " in str(repaired)


def test_a_solver_that_now_hangs_costs_one_timeout(project, monkeypatch):
    monkeypatch.setattr("lsqbench.worker.client._MIN_UNTIMED_SECONDS", 5.0)
    hang = "import time\ndef solve(X, y, right=solve):\n    time.sleep(600 * (len(X) > 50))\n    return right(X, y)\n"
    project.write({"mine.py": solver_source() + hang})
    comparison = lsqbench.gate("HEAD", solvers="mine:solve", rows=[50, 60, 70], cols=3, timeout=1, max_seconds=1)
    assert comparison.regressed
    assert list(comparison.table["new_status"]) == ["ok", "timeout", "skipped"]
    assert "It timed out on " in comparison.table["new_message"][2]


@pytest.mark.parametrize(
    ("revision", "solver", "message"),
    [
        ("nowhere", "mine:solve", "'nowhere' is not a commit of"),
        ("--all", "mine:solve", "'--all' is not a commit of"),
        ("HEAD", "mine:slove", "Neither HEAD nor the working tree can be measured.*solve"),
        ("HEAD", "numpy.linalg:lstsq", "no package or module 'numpy'"),
        ("HEAD", "qr", "Name your solver"),
        ("HEAD", lambda X, y: y, "has no revisions"),
    ],
)
def test_bad_input_is_named(project, revision, solver, message):
    with pytest.raises(ValueError, match=message):
        lsqbench.gate(revision, solvers=[solver], rows=50, cols=3)


def test_outside_a_repository_it_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(ValueError, match="inside the git repository"):
        lsqbench.gate("HEAD", solvers="mine:solve")


def test_after_a_kill_during_a_build_nothing_is_left_or_changed(project, tmp_path):
    scratch, marker = tmp_path / "scratch", tmp_path / "building"
    scratch.mkdir()
    before = project.state()
    build = f"python -c \"import pathlib, time; pathlib.Path(r'{marker}').touch(); time.sleep(100)\""
    command = project.command("gate", "HEAD", "--solver", "mine:solve", *SMALL, "--build", build)
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as gate:
        while not marker.exists() and gate.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(gate.pid).children(recursive=True)
        gate.kill()
    _, survivors = psutil.wait_procs(children, 20)
    assert [child for child in survivors if child.status() != psutil.STATUS_ZOMBIE] == []
    assert (list(scratch.iterdir()), project.state()) == ([], before)
