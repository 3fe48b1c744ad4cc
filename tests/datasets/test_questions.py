"""Doubts are never guessed at. They come in one message, which ends with a command that settles them."""

import json
import pickle
import shlex

import numpy as np
import pandas as pd
import pytest

import lsqbench
from lsqbench.cli import main
from lsqbench.datasets.housing import _BUNDLED


def asked_and_settled(capsys, *words):
    """The lines of the message, and the result of running its last as a shell would."""
    assert main(["fit", *map(str, words), "--test-size", "0", "--json"]) == 2
    lines = capsys.readouterr().err.splitlines()
    program, *command = shlex.split(lines[-1])
    assert (program, main(command)) == ("lsqbench", 0)
    return lines, json.loads(capsys.readouterr().out)


def test_ames_as_published(tmp_path, capsys):
    frame = pd.read_csv(_BUNDLED / "ames.csv.xz", dtype=str, keep_default_na=False)
    frame["PID"], frame["MS SubClass"] = frame["PID"].str.zfill(10), frame["MS SubClass"].str.zfill(3)
    frame[["PID", "MS SubClass", "Lot Area", "SalePrice"]].to_csv(tmp_path / "Ames Housing.txt", sep="\t", index=False)
    lines, result = asked_and_settled(capsys, tmp_path / "Ames Housing.txt", "--target", "SalePrice")
    assert ('column "PID"' in lines[0], 'column "MS SubClass"' in lines[1]) == (True, True)
    assert lines[-1].endswith("--drop PID --categorical 'MS SubClass'")
    assert {"MS SubClass=020", "Lot Area"} < result["coefficients"].keys()


def test_doubts_that_hide_each_other_and_names_that_need_quoting(tmp_path, capsys):
    rows = [
        ["it's $(zip)", "-when", "area", "town", "y", "y"],
        ["01067", "01/02/2024", "1.234", "LYON", "1", "2"],
        ["10115", "03/04/2024", "-x; `y`", "Lyon", "2", "3"],
        ["01067", "05/06/2024", "2.500", "Oslo", "lost", "5"],
        ["10115", "07/08/2024", "3.125", "Oslo", "4", "7"],
        ["10115", "09/10/2024", "4.125", "Oslo", "8", "9"],
        ["01067", "11/12/2024", "5.125", "Oslo", "9", "1"],
    ]
    (tmp_path / "t.tsv").write_text("\n".join(map("\t".join, rows)))
    lines, result = asked_and_settled(capsys, tmp_path / "t.tsv", "--target", "y")
    for doubt in ("several columns", '"lost"', "leading zero", "day and month", "decimal comma", "`y`", '"LYON"'):
        assert sum(doubt in line for line in lines[:-2]) == 1
    assert result["rows"] == 5
    assert {"it's $(zip)=01067", "-when", "area"} < result["coefficients"].keys()


def test_a_doubt_about_the_layout_comes_with_those_about_cells(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("2019,2020,2021\n1,2,30\n4,about 5,61\n7,9,92\n")
    lines, result = asked_and_settled(capsys, tmp_path / "t.csv", "--target", 3)
    assert lines[-1].endswith("--header 1 --na 'about 5'")
    assert result["target"] == "2021"


def test_python_gets_keywords_that_add_to_the_given_ones():
    frame = pd.DataFrame({"a": ["010", "020"] * 2, "b": ["030", "040"] * 2, "y": [1, 2, 4, 8]})
    with pytest.raises(ValueError, match=r"categorical=\['a', 'b'\]$") as raised:
        lsqbench.load(frame, target="y", categorical="a")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_no_command_is_offered_where_none_would_do(read):
    with pytest.raises(ValueError, match=r"leading zero.*\n.*no feature left") as raised:
        read("id,y\n001,1\n002,2\n003,4\n")
    assert "first choice" not in str(raised.value)


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["A/A", "A/a", "a/a"]])
def test_genotypes_stay_apart(read, labels):
    kinds = np.repeat([0, 1, 2], [30, 8, 2])
    problem = read("g,y\n" + "".join(f"{labels[kind]},{kind}\n" for kind in kinds))
    assert problem.columns == tuple(f"g={label}" for label in labels)
    np.testing.assert_array_equal(problem.X, np.eye(3)[kinds])


@pytest.mark.parametrize(
    "cells", [["MW"] * 9 + ["mW"] * 2, ["Lyon", "LYON"] * 3, ["M"] * 9 + ["m"] * 2, ["ABC"] * 9 + ["aBc"] * 2]
)
def test_case_that_may_have_a_meaning_is_asked_about(read_cells, cells):
    with pytest.raises(ValueError, match=r"one label or two\. Pass --ignore-case x or --categorical x"):
        read_cells(cells)
    assert (read_cells(cells, ignore_case="x").cols, read_cells(cells, categorical="x").cols) == (1, 2)


def test_a_stray_spelling_is_merged_unless_the_labels_are_declared():
    frame = pd.DataFrame({"x": ["Yes"] * 5 + ["yes", "YES"] + ["No"] * 4 + ["no"], "y": np.arange(12.0) % 5})
    assert lsqbench.load(frame, target="y", test_size=0).columns[1:] == ("x=No", "x=Yes")
    assert lsqbench.load(frame, target="y", test_size=0, categorical="x").cols == 6
    assert lsqbench.load(frame.astype({"x": "category"}), target="y", test_size=0).cols == 6


def test_predict_tells_labels_apart_by_case():
    frame = pd.DataFrame({"g": ["AA", "Aa", "aa"] * 2, "y": [1.0, 2, 4] * 2})
    assert lsqbench.fit(frame, target="y", test_size=0, predict={"g": "Aa"}).prediction == pytest.approx(2)
    with pytest.raises(ValueError, match="They have: AA, Aa, aa"):
        lsqbench.fit(frame, target="y", test_size=0, predict={"g": "aA"})
