"""Records written by released versions must open whole. Never write these files again: add a folder instead.

`v1` is a plain run. `v1-faults` is a resumed sweep over threads, with a user's solvers and table, faults, skips, a
sparse problem and two targets; the paths of its solvers' files were shortened afterwards.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import lsqbench
from lsqbench.record import read_run
from lsqbench.store.schema import FORMAT_VERSION, connect

HERE = Path(__file__).parent
PARTS = ("table", "problems", "machines", "samples", "traces", "controls", "fits")
LENGTHS = {"v1": (6, 2, 1, 140, 332, 80, 1), "v1-faults": (30, 5, 1, 80, 194, 64, 1)}


@pytest.mark.parametrize("name", LENGTHS)
def test_a_stored_record_opens_whole_and_draws_its_report(tmp_path, name):
    shutil.copy(HERE / name / "run.sqlite", tmp_path)
    run = read_run(tmp_path)
    assert tuple(len(getattr(run, part)) for part in PARTS) == LENGTHS[name]

    lsqbench.report(tmp_path)
    then = pd.read_csv(HERE / name / "results.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv")[then.columns], then)


def test_the_tables_that_we_write_are_those_of_a_stored_record(tmp_path):
    stored = shutil.copy(HERE / f"v{FORMAT_VERSION}/run.sqlite", tmp_path)
    with closing(sqlite3.connect(stored)) as then, closing(connect(tmp_path / "new.sqlite", create=True)) as now:
        query = "SELECT sql FROM sqlite_master ORDER BY name"
        assert now.execute(query).fetchall() == then.execute(query).fetchall()
