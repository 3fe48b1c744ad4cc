"""What the typed formats hold beyond their cells, and the formats that are refused by name."""

import gzip

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import xlwt

import lsqbench

RAW = {"target": "y", "test_size": 0, "scale": False, "intercept": False}
ARFF = """% Flats
@RELATION flats
@attribute 'floor area' integer
@attribute town {Köln, 'New York'}
@attribute sold date yyyy-MM-dd
@attribute y {1, 2, 4}
@data
1.5,Köln,1970-01-02,1
?,'New York',1970-01-03,2
2.5,Köln,1970-01-05,4
4.5,'New York',1970-01-09,4
"""


@pytest.mark.parametrize("index", [["id"], ["id", "day"], []])
def test_parquet_gives_what_its_dataframe_gives(tmp_path, index):
    pytest.importorskip("pyarrow")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": rng.permutation(12),
            "day": rng.random(12),
            "kind": pd.Categorical([1, 2, 30, None] * 3),
            "dose": pd.Categorical([0.5, 1.0] * 6),
            "month": pd.PeriodIndex([None, *pd.period_range("1970-02", periods=11, freq="M")]),
            "quarter": pd.PeriodIndex(["2024Q1", "2024Q2"] * 6, freq="Q"),
            "y": rng.random(12),
        }
    )
    frame = frame.set_index(index) if index else frame.iloc[rng.permutation(12)]
    frame.to_parquet(tmp_path / "t.parquet")
    problem, expected = lsqbench.load(tmp_path / "t.parquet", **RAW), lsqbench.load(frame, **RAW)
    assert (problem.columns, problem.X.tolist()) == (expected.columns, expected.X.tolist())
    assert {"kind=30", "dose=0.5", "month", "quarter=2024Q2"} <= set(problem.columns)
    assert set(index).isdisjoint(problem.columns)
    assert problem.X[:, problem.columns.index("month")].min() == 31


def test_arff(read):
    problem = read(ARFF, "flats")
    assert problem.columns == ("floor area", "town=Köln", "town=New York", "sold")
    assert problem.X.tolist() == [[1.5, 1, 0, 1], [2.5, 0, 1, 2], [2.5, 1, 0, 4], [4.5, 0, 1, 8]]
    assert problem.y.tolist() == [1, 2, 4, 4]


@pytest.mark.parametrize(("old", "new"), [("1.5,Köln,", "1.5,"), ("1.5,", "1,5,"), (",Köln", ",Bonn"), ("@data", "")])
def test_broken_arff_is_refused(read, old, new):
    with pytest.raises(ValueError, match=r"flats\.arff cannot be read as ARFF"):
        read(ARFF.replace(old, new), "flats.arff")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(tmp_path, read, version):
    frame = pd.DataFrame({"pay": [10, 999, 30, 50], "town": pd.Categorical(["b", "a"] * 2), "y": [1.0, 2, 4, 8]})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=version, value_labels={"pay": {999: "lost"}})
    with pytest.raises(ValueError, match='"lost" is not a number'):
        lsqbench.load(path, **RAW)
    assert lsqbench.load(path, na="lost", **RAW).X.tolist() == [[10, 0, 1], [30, 1, 0], [30, 0, 1], [50, 1, 0]]
    with pytest.raises(ValueError, match="cannot be read as Stata data"):
        read(path.read_bytes()[:300])


@pytest.mark.parametrize("form", ["h:mm", "[h]:mm", "hh:mm:ss", "h:mm;-h:mm"])
@pytest.mark.parametrize("date_1904", [True, False])
def test_negative_times_in_a_sheet(tmp_path, form, date_1904):
    hours = [0.5, 2, -0.5, -1.25, 0, -26]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["overtime", "y"])
        sheet.write_column(2, 1, np.divide(hours, 24), book.add_format({"num_format": form}))
        sheet.write_column(2, 2, hours)
    assert lsqbench.load(tmp_path / "t.xlsx", **RAW).X[:, 0] == pytest.approx(hours)


def test_negative_times_in_text(read_cells):
    assert read_cells(["0:30", "-0:30", "-1:15"]).X[:, 0].tolist() == [0.5, -0.5, -1.25]


def test_rows_and_cells_that_have_only_a_format_take_no_room(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["x", "y"], [0, 3], [1, 5], [2, 7]]):
            sheet.write_row(row, 0, cells)
        sheet.write_blank("XFD1048570", None, book.add_format({"bold": True}))
        sheet.set_row(1_048_575, 20.25)
    result = lsqbench.fit(tmp_path / "t.xlsx", target="y", test_size=0)
    assert (result.intercept, result.coefficients["x"]) == pytest.approx((3, 2))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "a Git LFS pointer"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "an SPSS file"),
        (bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011"), "a SAS file"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "a SAS file"),
        (b"RDX3\nX\n\0\0\0\3", "an R data file"),
        (b"X\n\0\0\0\3\0\4", "an R data file"),
        (b"ARROW1\0\0", "an Arrow or Feather file"),
        (b"MATLAB 7.3 MAT-file", "a MATLAB 7.3 file"),
        (b"\x89HDF\r\n", "an HDF5"),
    ],
)
def test_a_known_format_is_refused_by_name(read, start, name, pack):
    with pytest.raises(ValueError, match=f"table.csv is {name}"):
        read(pack(start))


def test_a_matrix_that_is_a_git_lfs_pointer(tmp_path):
    (tmp_path / "m.mtx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ValueError, match="git lfs pull"):
        lsqbench.load(tmp_path / "m.mtx")


@pytest.mark.parametrize("form", ["h:mm", "[h]:mm"])
@pytest.mark.parametrize("date_1904", [True, False])
def test_negative_times_in_an_xls_sheet(tmp_path, form, date_1904):
    hours, book = [0.5, 2, -0.5, -1.25, 0, -26], xlwt.Workbook()
    book.dates_1904, sheet = date_1904, book.add_sheet("Hours")
    for row, (overtime, y) in enumerate([("overtime", "y"), *((hour / 24, hour) for hour in hours)], 1):
        sheet.write(row, 1, overtime, xlwt.easyxf(num_format_str=form))
        sheet.write(row, 2, y)
    book.save(tmp_path / "t.xls")
    assert lsqbench.load(tmp_path / "t.xls", **RAW).X[:, 0] == pytest.approx(hours)


@pytest.mark.parametrize(
    ("form", "cells", "days"),
    [
        ('"MM/dd/yyyy"', ["01/02/1970", "02/01/1970"], [1, 31]),
        ("yyyyMM", ["197002", "197003"], [31, 59]),
        ("\"yyyy-MM-dd'T'HH:mm:ssZ\"", ["1970-01-02T12:00:00+0000", "1970-01-03T06:00:00+0600"], [1.5, 2]),
        ("% ISO", ["1970-01-02T12:00:00", "1970-01-03T06:00:00"], [1.5, 2.25]),
    ],
)
def test_arff_dates_have_the_declared_format(read, form, cells, days):
    header = f"@RELATION\tr\n@ATTRIBUTE\tx\tdate {form}\n@attribute y{{1,2}}\n@data\n"
    assert read(f"{header}{cells[0]},1\n{cells[1]},2\n").X[:, 0].tolist() == days


def test_stata_labels_lose_no_value(tmp_path):
    frame = pd.DataFrame({"scale": [1, 2, 3, 4] * 2, "y": [0, 1] * 4})
    labels = {"scale": {1: "never", 4: "always"}, "y": {0: "no", 1: "yes"}}
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, value_labels=labels)
    with pytest.raises(ValueError, match=r"holds labels.*--numeric"):
        lsqbench.load(path, **RAW)
    assert lsqbench.load(path, numeric="y", **RAW).columns == ("scale=2", "scale=3", "scale=always", "scale=never")
    problem = lsqbench.load(path, numeric=["scale", "y"], **RAW)
    assert (problem.X[:, 0].tolist(), problem.y.tolist()) == ([1, 2, 3, 4] * 2, [0, 1] * 4)


def test_a_target_that_is_parquets_index_is_explained(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"x": [1, 2], "y": [5, 3]}).set_index("y").to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match=r"no column.*reset_index.*: y"):
        lsqbench.load(tmp_path / "t.parquet", **RAW)


def test_octaves_text_of_two_matrices_is_refused(read):
    with pytest.raises(ValueError, match="save -v7"):
        read("# Created by Octave 8\n# name: A\n" + "1 2\n" * 20_000 + "# name: B\n3 4\n", target=1)
