"""Records written by released versions must open whole. Never write these files again: add a folder instead."""

import shutil
from pathlib import Path

import pandas as pd

import lsqbench
from lsqbench.record import read_run

HERE = Path(__file__).parent


def test_a_record_of_format_1_opens_whole_and_draws_its_report(tmp_path):
    shutil.copy(HERE / "v1/run.sqlite", tmp_path)
    run = read_run(tmp_path)
    assert (len(run.table), len(run.problems), len(run.machines)) == (6, 2, 1)
    assert (len(run.samples), len(run.traces), len(run.controls)) == (140, 332, 80)

    lsqbench.report(tmp_path)
    then = pd.read_csv(HERE / "v1/results.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv")[then.columns], then)
