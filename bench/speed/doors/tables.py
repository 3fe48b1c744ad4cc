"""`fit` on tables, beside pandas or polars with scikit-learn.

The rivals are told each file's dialect and types. Among labels they stop at the six digits or so of a sparse `lsqr`.
"""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import table_rivals
from gaps import LSQBENCH, Call, Gap, Growth, peak_bytes, race
from table_rivals import DECIMAL_COMMAS, regress

import lsqbench

ROWS = 70_001
ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def numbers(rows: int, cols: int, gaps: float = 0) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, cols)).round(6)
    y = (X @ rng.standard_normal(cols) + rng.standard_normal(rows)).round(6)
    X[rng.random(X.shape) < gaps] = np.nan
    return pl.DataFrame({f"x{index}": X[:, index] for index in range(cols)} | {"y": y}, nan_to_null=True)


def with_labels(frame: pl.DataFrame, levels: int, cols: int = 1) -> pl.DataFrame:
    names = pl.Series([f"Köln {level}" for level in range(levels)])
    codes = np.random.default_rng(1).integers(levels, size=(cols, len(frame)))
    return frame.hstack([names.gather(own).alias(f"town{index or ''}") for index, own in enumerate(codes)])


def saved(path: Path, content: str | bytes) -> Path:
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def csv_readers(path: Path, pandas: Mapping[str, Any] = {}, polars: Mapping[str, Any] | None = {}) -> dict[str, Call]:
    """`polars` is None for a file that it cannot read."""
    readers: dict[str, Call] = {"pandas": partial(pd.read_csv, path, **pandas)}
    return readers if polars is None else readers | {"polars": partial(pl.read_csv, path, **polars)}


def fit_gap(case: str, source: Any, readers: Mapping[str, Call], same_model: bool = True, **recipe: Any) -> Gap:
    """Each side reads, holds 30% out, encodes, fits and scores."""
    slopes: dict[str, float] = {}

    def ours() -> None:
        slopes["lsqbench"] = lsqbench.fit(source, target="y").coefficients["x0"]

    def theirs(name: str) -> None:
        slopes[name] = regress(readers[name](), **recipe)

    gap = race("fit", case, ours, {f"{name} + scikit-learn": partial(theirs, name) for name in readers}, rounds=1)
    if same_model:
        np.testing.assert_allclose(list(slopes.values()), slopes["lsqbench"], rtol=1e-3, err_msg=case)
    return gap


def dialects(scratch: Path) -> Iterator[Gap]:
    def gap(form: str, content: str | bytes, pandas: Mapping[str, Any], polars: Mapping[str, Any] | None) -> Gap:
        path = saved(scratch / "table.csv", content)
        return fit_gap(f"{ROWS:,} x 33, {form}", path, csv_readers(path, pandas, polars))

    frame = numbers(ROWS, 33)
    text = frame.write_csv()
    yield gap("commas", text, {}, {})
    yield gap("tabs, CRLF", text.replace(",", "\t").replace("\n", "\r\n"), {"sep": "\t"}, {"separator": "\t"})
    yield gap("decimal commas", text.replace(",", ";").replace(".", ","), **DECIMAL_COMMAS)
    yield gap("all quoted", frame.write_csv(quote_style="always"), {}, {})
    padded = frame.select(pl.all().cast(pl.String).str.pad_start(12)).write_csv(separator=" ", quote_style="never")
    yield gap("padded with spaces", padded, {"sep": r"\s+"}, None)
    framed = f"Sales\n\n{text}Source: our own books\n"
    yield gap("title, footnote", framed, {"skiprows": 2, "nrows": ROWS}, {"skip_lines": 2, "comment_prefix": "Source"})
    for encoding in ("utf-16", "cp1252"):
        yield gap(encoding, text.replace("x1,", "Größe,").encode(encoding), *[{"encoding": encoding}] * 2)


def containers(scratch: Path) -> Iterator[Gap]:
    frame = numbers(ROWS, 33)
    path = saved(scratch / "table.csv.gz", gzip.compress(frame.write_csv().encode(), 1))
    yield fit_gap(f"{ROWS:,} x 33, gzip", path, csv_readers(path))
    frame.write_parquet(path := scratch / "table.parquet")
    readers: dict[str, Call] = {"pandas": partial(pd.read_parquet, path), "polars": partial(pl.read_parquet, path)}
    yield fit_gap(f"{ROWS:,} x 33, Parquet", path, readers)
    for library, table in (("pandas", frame.to_pandas()), ("polars", frame)):
        yield fit_gap(f"{ROWS:,} x 33, a {library} DataFrame", table, {library: partial(lambda same: same, table)})

    small = frame.head(7001)
    packers: dict[str, Callable[[bytes], bytes]] = {"bz2": bz2.compress, "xz": partial(lzma.compress, preset=0)}
    for suffix, pack in packers.items():
        path = saved(scratch / f"table.csv.{suffix}", pack(small.write_csv().encode()))
        yield fit_gap(f"7,001 x 33, {suffix}", path, csv_readers(path, polars=None))
    small.to_pandas().to_csv(path := scratch / "table.zip", index=False)
    yield fit_gap("7,001 x 33, zip", path, csv_readers(path, polars=None))
    small.write_excel(path := scratch / "table.xlsx")
    yield fit_gap("7,001 x 33, Excel", path, {"pandas, calamine": partial(pd.read_excel, path, engine="calamine")})


def columns(scratch: Path) -> Iterator[Gap]:
    path, base, rng = scratch / "table.csv", numbers(ROWS, 3), np.random.default_rng(2)
    numbers(ROWS, 33, gaps=0.02).write_csv(path, null_value="NA")
    yield fit_gap(f"{ROWS:,} x 33, 2% gaps", path, csv_readers(path, polars={"null_values": "NA"}), impute=True)
    for levels, cols in ((4, 10), (300, 1), (5000, 1)):
        (frame := with_labels(base, levels, cols)).write_csv(path)
        case = f"{ROWS:,} x 3, and {cols} of {levels:,} labels"
        yield fit_gap(case, path, csv_readers(path), labels=frame.columns[base.width :])

    moments = pl.Series(rng.integers(1_600_000_000, 1_700_000_000, ROWS) * 10**6).cast(pl.Datetime)
    extra, counts = pl.col("extra"), pl.Series(rng.integers(10**9, size=ROWS)).cast(pl.String)
    texts = {
        form: (moments.dt.strftime(form), extra.str.to_datetime(form).dt.epoch("s"))
        for form in ("%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M")
    }
    texts["$1,234.50"] = (
        pl.Series([f"${amount:,.2f}" for amount in 1e6 * rng.random(ROWS)]),
        extra.str.replace_many(["$", ","], ["", ""]).cast(pl.Float64),
    )

    def converted(conversion: pl.Expr) -> pl.DataFrame:
        return pl.read_csv(path).with_columns(conversion)

    for form, (cells, conversion) in texts.items():
        base.with_columns(extra=cells).write_csv(path)
        yield fit_gap(f"{ROWS:,} x 3, and a column of {form}", path, {"polars": partial(converted, conversion)})
    base.with_columns(extra='She said "' + counts + '",\nand left').write_csv(path)
    readers_of_numbers = csv_readers(path, {"usecols": base.columns}, {"columns": base.columns})
    yield fit_gap(f"{ROWS:,} x 3, and quoted remarks", path, readers_of_numbers)


def shapes(scratch: Path) -> Iterator[Gap]:
    path = scratch / "table.csv"
    for rows, cols in ((37, 3), (3_000_000, 1), (3000, 1000), (200, 20_000)):
        (frame := numbers(rows, cols)).write_csv(path)
        yield fit_gap(f"{rows:,} x {cols:,}, commas", path, csv_readers(path))
    table = frame.to_pandas()
    yield fit_gap("200 x 20,000, a pandas DataFrame", table, {"pandas": lambda: table})
    (frame := with_labels(numbers(200, 1), 3, 2000)).write_csv(path)
    # Many models fit exactly, and the rival scales its labels otherwise.
    yield fit_gap("200 x 2,000 of 3 labels", path, csv_readers(path), same_model=False, labels=frame.columns[2:])


def process_gap(path: Path, case: str, library: str, form: str = "plain", threads: Mapping[str, str] = {}) -> Gap:
    """Whole processes that fit every row, with the rival's imputer."""
    outputs = {}

    def run(name: str, *words: str | Path) -> None:
        outputs[name] = json.loads(subprocess.check_output(words, env={**os.environ, **threads}))

    ours = partial(run, "ours", LSQBENCH, "fit", path, "--target", "y", "--test-size", "0", "--json")
    theirs = partial(run, "theirs", sys.executable, table_rivals.__file__, library, path, form)
    gap = race("lsqbench fit", case, ours, {f"{library} + scikit-learn": theirs}, rounds=3)
    np.testing.assert_allclose(outputs["theirs"], outputs["ours"]["coefficients"]["x0"], rtol=1e-9)
    return gap


def small_processes(scratch: Path) -> Iterator[Gap]:
    numbers(37, 3).write_csv(path := scratch / "table.csv")
    yield process_gap(path, "37 x 3", "polars")
    numbers(ROWS, 33).write_csv(path)
    yield process_gap(path, f"{ROWS:,} x 33", "polars")
    yield process_gap(path, f"{ROWS:,} x 33, one thread", "polars", threads=ONE_THREAD)


def large_processes(scratch: Path) -> Iterator[Gap]:
    path, frame = scratch / "table.csv", numbers(1_000_000, 20)
    for form, dialect in (("plain", {}), ("decimal commas", DECIMAL_COMMAS["polars"])):
        frame.write_csv(path, **dialect)
        yield replace(process_gap(path, f"1e6 x 20, {form}", "pandas", form), remark="at least 2.5")


def growth(scratch: Path) -> Iterator[Growth]:
    texts: dict[str, Callable[[int], str]] = {
        "rows: 1e5 x 10": lambda times: numbers(100_000 * times, 10).write_csv(),
        "rows above a footnote: 5e4 x 10": lambda times: numbers(50_000 * times, 10).write_csv() + "Source: ours\n",
        "columns: 200 x 2,000": lambda times: numbers(200, 2000 * times, gaps=0.02).write_csv(),
        "columns of labels: 200 x 200": lambda times: with_labels(numbers(200, 1), 3, 200 * times).write_csv(),
        "rows and labels: 2e4 and 2,000": lambda times: with_labels(
            numbers(20_000 * times, 3), 2000 * times
        ).write_csv(),
    }
    for case, text in texts.items():
        paths = [saved(scratch / f"{times}.csv", text(times)) for times in (1, 10)]
        small, large = (min(repeat(partial(lsqbench.fit, path, target="y"), number=1, repeat=2)) for path in paths)
        least, most = (peak_bytes([LSQBENCH, "fit", path, "--target", "y"]) for path in paths)
        yield Growth("fit", case, (small, large), (least, most))


PARTS = [dialects, containers, columns, shapes, small_processes, large_processes, growth]
