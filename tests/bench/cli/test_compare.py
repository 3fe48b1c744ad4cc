import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fake_runs import NEW, OLD, blamed

import lsqbench
from lsqbench.cli import main


def write_json(path, rounds=200, **medians):
    entries = []
    for name, median in medians.items():
        data = (median * np.random.default_rng(len(path.name)).lognormal(0, 0.02, rounds)).tolist()
        stats = {"median": float(np.median(data)), "rounds": rounds, "iterations": 1, "data": data}
        entries.append({"name": name, "fullname": f"t.py::{name}", "group": None, "extra_info": {}, "stats": stats})
    path.write_text(json.dumps({"benchmarks": entries, "machine_info": {}}))
    return str(path)


@pytest.mark.parametrize(
    ("new", "status"),
    [({"one": 1.05, "two": 2}, 0), ({"one": 1.5, "two": 2}, 1), ({"one": 1, "zwei": 2}, 1), ({"one": 1, "two": 1}, 0)],
)
def test_json_from_plain_pytest_benchmark(tmp_path, capsys, new, status):
    files = write_json(tmp_path / "before.json", one=1, two=2), write_json(tmp_path / "after.json", **new)
    assert main(["compare", *files, "--markdown"]) == status
    assert capsys.readouterr().out.startswith("# lsqbench compare")


@pytest.mark.parametrize(("tolerance", "status"), [("5%", 1), ("0.05", 1), ("150%", 0), ("1.5", 0)])
def test_a_tolerance_is_a_share_or_a_percentage(tmp_path, tolerance, status):
    files = write_json(tmp_path / "before.json", one=1), write_json(tmp_path / "after.json", one=2)
    assert main(["compare", *files, "--time-tolerance", tolerance]) == status


@pytest.mark.parametrize(("rounds", "factor", "status"), [(1, 10, 1), (2, 10, 1), (3, 3, 1), (1, 2, 3), (1, 1, 0)])
def test_few_rounds_hide_no_large_slowdown(tmp_path, rounds, factor, status):
    files = write_json(tmp_path / "before.json", rounds, one=1), write_json(tmp_path / "after.json", rounds, one=factor)
    assert main(["compare", *files]) == status


@pytest.mark.parametrize(("factor", "status"), [(2, 3), (10, 1)])
def test_without_controls_a_machine_that_was_seen_to_jump_explains_a_doubling(tmp_path, capsys, factor, status):
    old, new = write_json(tmp_path / "old.json", one=1, two=1), write_json(tmp_path / "new.json", one=factor, two=1)
    document = json.loads(Path(old).read_text())
    document["benchmarks"][1]["stats"]["data"][:40] = [1.6] * 40
    Path(old).write_text(json.dumps(document))
    assert main(["compare", old, new]) == status
    assert ("Time the test with the lsq_benchmark fixture" in capsys.readouterr().out) == (status == 3)


def test_with_nothing_in_common_it_cannot_judge_and_says_what_to_do(tmp_path, capsys):
    assert main(["compare", write_json(tmp_path / "old.json", one=1), write_json(tmp_path / "new.json", eins=1)]) == 3
    assert "no case in common. Measure both with the same data" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"benchmarks": []}', '{"benchmarks": [1]}', '{"benchmarks": [{"name": "a"}]}', "\x80"]
)
def test_a_file_that_is_no_result_is_bad_input(tmp_path, capsys, text):
    (tmp_path / "bad.json").write_text(text, "latin-1")
    assert main(["compare", write_json(tmp_path / "good.json", one=1), str(tmp_path / "bad.json")]) == 2
    assert "bad.json is not a pytest-benchmark result" in capsys.readouterr().err


def test_comparisons_that_could_never_fail_are_refused(tmp_path):
    with pytest.raises(ValueError, match="measured no case"):
        lsqbench.compare(replace(OLD, table=OLD.table.assign(status="skipped")), NEW)
    with pytest.raises(ValueError, match="same kind"):
        lsqbench.compare(OLD, write_json(tmp_path / "new.json", one=1))
    with pytest.raises(ValueError, match="not a run"):
        lsqbench.compare(tmp_path, tmp_path)


def test_real_runs_in_which_a_solver_lost_digits(tmp_path):
    for name, dtype in (("old", "float64"), ("new", "float32")):

        def solve(X, y, dtype=dtype):
            return np.linalg.lstsq(X, y)[0].astype(dtype)

        lsqbench.run(solvers=[solve], data=["prices"], out=tmp_path / name, report=False)
    assert not blamed(lsqbench.compare(tmp_path / "old", tmp_path / "old"))
    code = "import sys; from lsqbench.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, "compare", "old", "new"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"digits fewer" in done.stdout
