"""A table written in any supported form reads back to the same problem."""

import datetime
import random
import statistics

import numpy as np
import pandas as pd
import polars as pl
import pytest
from saved_tables import WORDS, as_saved, random_table, write_workbook

import lsqbench

RAW = {"target": "price", "test_size": 0, "scale": False, "intercept": False}


def assert_holds(problem, table):
    expected = {}
    for name, cells in table.items():
        if name == "town":
            expected |= {f"town={label.lower()}": [cell == label for cell in cells] for label in set(cells)}
        elif name == "sold":
            expected[name] = [(cell - datetime.date(1970, 1, 1)).days for cell in cells]
        else:
            median = statistics.median(cell for cell in cells if cell is not None)
            expected[name] = [median if cell is None else cell for cell in cells]
    assert problem.y.tolist() == expected.pop("price")
    assert dict(zip(map(str.lower, problem.columns), problem.X.T.tolist(), strict=True)) == expected


@pytest.mark.parametrize("seed", range(100))
def test_text_in_any_dialect(seed, tmp_path):
    rng = random.Random(seed)
    encoding = rng.choice(list(WORDS))
    table = random_table(rng, encoding)
    (tmp_path / "sales.csv").write_bytes(as_saved(table, rng, encoding))
    assert_holds(lsqbench.load(tmp_path / "sales.csv", **RAW), table)


@pytest.mark.parametrize("seed", range(12))
def test_typed_forms(seed, tmp_path):
    rng = random.Random(seed)
    table = random_table(rng)
    frame = pl.DataFrame(table)
    frame.write_parquet(tmp_path / "sales.parquet")
    rows = [["Sales"], [], list(table), *zip(*table.values(), strict=True)]
    workbook = write_workbook(tmp_path / "sales.xlsx", {"Empty": [], "Sales": rows}, rng.randrange(3), rng.randrange(3))
    plain = pd.DataFrame(table)
    for source in (tmp_path / "sales.parquet", workbook, frame, plain, plain.convert_dtypes(), plain.astype(object)):
        assert_holds(lsqbench.load(source, **RAW), table)


@pytest.mark.parametrize("form", ["%.18e", "%12.4f", "%g"])
@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ", "])
@pytest.mark.parametrize("is_named", [True, False])
def test_what_savetxt_writes(form, delimiter, is_named, tmp_path):
    cells = np.random.default_rng(0).integers(-9999, 9999, (30, 3)) / 4
    np.savetxt(tmp_path / "t.txt", cells, form, delimiter, header=delimiter.join("abc") if is_named else "")
    problem = lsqbench.load(tmp_path / "t.txt", **RAW | {"target": "a" if is_named else 1})
    np.testing.assert_array_equal(np.column_stack([problem.y, problem.X]), cells)


def test_a_table_large_enough_for_threads(tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"price": rng.random(120_000), "area": rng.random(120_000), "town": rng.choice(["a", "b"], 120_000)}
    )
    frame.write_csv(tmp_path / "t.csv")
    assert_holds(lsqbench.load(tmp_path / "t.csv", **RAW), frame.to_dict(as_series=False))
