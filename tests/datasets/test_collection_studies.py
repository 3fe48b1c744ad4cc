"""A folder or a glob as the data of a study."""

import numpy as np
import pytest
import scipy.io

from lsqbench.plan.planning import plan
from lsqbench.plan.study import make_study


@pytest.fixture(autouse=True)
def matrices(tmp_path, monkeypatch):
    (tmp_path / "work/set").mkdir(parents=True)
    for name, array in {"a": np.eye(3, 2), "a_b": [[1.0], [2], [4]], "c": np.eye(4, 2)}.items():
        scipy.io.mmwrite(tmp_path / f"work/set/{name}.mtx", array)
    monkeypatch.chdir(tmp_path)


def recipes(study, data):
    return {job.recipe.label: job.recipe for job in plan(make_study(study, "qr", data))}


@pytest.mark.parametrize("data", ["set", "set/*.mtx", "set/[ac].mtx[rcond=1e-9]"])
def test_each_file_is_a_problem(tmp_path, data):
    (tmp_path / "work/study.toml").write_text(f'data = "{data}"')
    for found in (
        recipes(None, f"work/{data}"),
        recipes(None, tmp_path / "work" / data),
        recipes("work/study.toml", None),
    ):
        assert [recipe.dataset for recipe in found.values()] == ["a.mtx", "c.mtx"]
        assert [recipe.source.rcond for recipe in found.values()] == [1e-9 if "rcond" in data else None] * 2


def test_a_labelled_collection_labels_each_file():
    assert list(recipes(None, {"ours": "work/set"})) == ["ours a.mtx", "ours c.mtx"]


def test_a_found_right_hand_side_is_in_the_job_and_in_its_fingerprint():
    before = recipes(None, "work/set")["a.mtx"]
    scipy.io.mmwrite("work/set/a_b.mtx", [[1.0], [2], [5]])
    after = recipes(None, "work/set")["a.mtx"]
    assert (before.source.y.tolist(), after.source.y.tolist()) == ([1, 2, 4], [1, 2, 5])
    assert before.fingerprint != after.fingerprint
