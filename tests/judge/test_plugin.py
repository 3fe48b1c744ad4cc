import json
import subprocess
import sys

import pytest

import lsqbench
from lsqbench.gate.benchmark_json import read_benchmarks

SUITE = """
import time
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

pytestmark = pytest.mark.benchmark(max_time=0.01, min_rounds=5)
PAIR = np.vander(np.arange(9.0), 2), np.arange(9.0) ** 2

def good(X, y):
    return np.linalg.lstsq(X, y)[0]

def rough(X, y):
    return good(X, y).astype(np.float32)

def vandal(X, y):
    y *= 2
    return good(X, y) / 2

def broken(X, y):
    raise RuntimeError("boom")

@pytest.mark.parametrize("solver", [good, "lstsq", LinearRegression(), "mine.py:solve"])
@pytest.mark.parametrize("rows", [50, 200])
def test_passes(lsq_benchmark, solver, rows):
    assert lsq_benchmark(solver, "synthetic", rows=rows, cols=3, digits=12).status == "ok"

@pytest.mark.parametrize("solver", [rough, vandal, broken, pytest.param(lambda X, y: y[:2] * np.nan, id="nan")])
def test_fails(lsq_benchmark, solver):
    lsq_benchmark(solver, PAIR, digits=12)

@pytest.mark.parametrize("odd", [float("nan")])
def test_records(lsq_benchmark, odd):
    assert lsq_benchmark(lambda X, y: None, "prices", digits=None).status == "wrong"

def test_fails_afterwards(lsq_benchmark):
    lsq_benchmark(good, "prices")
    assert 1 == 2

def test_compiles_first(lsq_benchmark):
    calls = []
    def solve(X, y):
        time.sleep(0 if calls else 0.3)
        calls.append(1)
        return good(X, y)
    lsq_benchmark(solve, "prices")

def test_decays(lsq_benchmark):
    calls = []
    lsq_benchmark(lambda X, y: calls.append(1) or (good if len(calls) < 3 else rough)(X, y), PAIR, digits=12)

def test_skips(lsq_benchmark, monkeypatch, tmp_path):
    monkeypatch.setenv("LSQBENCH_DATA", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    lsq_benchmark(good, "california")

def test_plain(benchmark):
    benchmark(sum, range(10))
"""


def run_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "test_mine.py").write_text(SUITE)
    (folder / "mine.py").write_text("import numpy as np\ndef solve(X, y):\n    return np.linalg.pinv(X) @ y\n")
    done = run_pytest(folder, "--benchmark-json=not/yet/made.json", "--benchmark-save=kept")
    return done.stdout, folder / "not/yet/made.json"


@pytest.fixture(scope="module")
def cases(session):
    table = read_benchmarks(session[1]).table
    return table.set_index(table["test"].str.removeprefix("test_mine.py::test_"))


def test_tests_pass_and_fail_by_their_digits(session):
    assert "6 failed, 11 passed, 1 skipped" in session[0]
    assert "correct digits, and 12 were asked for" in session[0]


@pytest.mark.parametrize(
    ("test", "status", "cause"),
    [
        ("fails[rough]", "failed", "12 were asked for"),
        ("fails[vandal]", "error", "overwrote y"),
        ("fails[broken]", "error", "boom"),
        ("fails[nan]", "wrong", "NaN"),
        ("records[nan]", "wrong", "None"),
        ("fails_afterwards", "failed", "1 == 2"),
        ("decays", "failed", "12 were asked for"),
        ("skips", "skipped", "lsqbench fetch"),
    ],
)
def test_every_outcome_is_saved_with_its_cause(cases, test, status, cause):
    assert cases["status"][test] == status
    assert cause in cases["message"][test]


def test_the_first_call_is_kept_out_of_the_rounds(cases):
    assert cases["first_call_seconds"]["compiles_first"] >= 0.3 > cases["seconds"]["compiles_first"]


def test_a_function_is_marked_as_the_users_own_and_a_built_in_name_is_not(cases):
    assert list(cases["own"][["passes[50-good]", "passes[50-lstsq]"]]) == [True, False]


def test_digits_stand_beside_the_times(session):
    (line,) = (line for line in session[0].splitlines() if line.startswith("test_passes[50-good]"))
    assert float(line.split()[1]) >= 12
    assert line.split()[2] == "digits"


def test_the_json_is_valid_and_describes_the_thread_pools(session):
    text = session[1].read_text()
    document = json.loads(text, parse_constant=pytest.fail)
    assert "UNSERIALIZABLE" not in text
    assert all(pool["threads"] >= 1 for pool in document["machine_info"]["lsqbench"]["pools"])
    first = document["benchmarks"][0]
    assert (first["name"], first["params"]["solver"]) == ("test_passes[50-good]", "good")
    assert first["extra_info"]["digits"] >= 12
    assert any(pool["owner"] == "lsqbench" for pool in first["extra_info"]["pools"])


def test_both_kinds_of_saved_file_can_be_compared(session):
    (saved,) = session[1].parents[2].glob(".benchmarks/*/0001_kept.json")
    comparison = lsqbench.compare(saved, session[1], time_tolerance=100)
    assert (len(comparison.table), comparison.regressed) == (18, False)


def test_the_report_draws_the_json(session, tmp_path):
    lsqbench.report(session[1], out=tmp_path)
    assert (tmp_path / "charts/time-rows.svg").is_file()
    assert "mine.py:solve" in (tmp_path / "results.csv").read_text()


def test_with_timing_off_accuracy_is_still_checked(session):
    done = run_pytest(session[1].parents[2], "--benchmark-disable", "-k", "rough or compiles")
    assert "1 failed, 1 passed" in done.stdout


def test_other_peoples_runs_import_nothing_heavy(tmp_path):
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert {name for name in sys.modules if 'lsqbench.' in name} == {'lsqbench.plugin'}\n"
        "    assert not {'numpy', 'numba', 'pandas'} & sys.modules.keys()\n"
    )
    assert run_pytest(tmp_path, "-p", "no:benchmark").returncode == 0
