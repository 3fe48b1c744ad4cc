"""Bytes to lines of text, and lines to rows of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import chain

import chardet
import numpy as np
import polars as pl

# Stands between the cells of a record, in place of the file's own separator and quotes.
CELL_END = "\x1f"
# Among all the code pages there are, a few short labels fit too many.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_DETECTED_BYTES, _SAMPLE_BYTES = 1 << 22, 1 << 16


def decode(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, which is what the parsers take, and the name of the encoding that it had."""
    encoding = encoding or chardet.detect(data, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError(f"{name} does not look like text. If it is a table, name its encoding with --encoding.")
    try:
        encoding = codecs.lookup(encoding).name
        # These need no copy, and the parsers check them as they go.
        if encoding in ("ascii", "utf-8", "utf-8-sig"):
            return data.removeprefix(codecs.BOM_UTF8), "utf-8"
        return _decoded(data, encoding, name).removeprefix("\ufeff").encode(), encoding
    except LookupError as error:
        raise ValueError(f"There is no text encoding called '{encoding}'. Try utf-8, cp1252 or gbk.") from error


def _decoded(data: bytes, encoding: str, name: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len((data[: error.start].decode(encoding) + ".").splitlines())
        raise ValueError(
            f"{name}, line {line}: this is not {encoding} text. Name the file's encoding with --encoding, such as "
            "cp1252 or gbk."
        ) from error


def single_spaced(data: bytes) -> bytes:
    """Columns that are lined up with spaces and tabs, with one space between them and none around."""
    if not re.search(rb"  |\t|\n | [\r\n]", data[:_SAMPLE_BYTES]):
        return data
    codes = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    # polars filters several times as fast as NumPy does. The last space of each run stays, unless it starts a line.
    codes = pl.Series(codes[:-1]).filter(pl.Series((codes[:-1] != ord(" ")) | (codes[1:] > ord(" ")))).to_numpy()
    kept = pl.Series(codes[1:]).filter(pl.Series((codes[1:] != ord(" ")) | (codes[:-1] != ord("\n"))))
    return kept.to_numpy().tobytes()


def lines_of(data: bytes, name: str) -> Iterator[str]:
    """The lines of UTF-8 text, each with its own end."""
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    except UnicodeDecodeError:
        _decoded(data, "utf-8", name)  # raises again, with the line's number


def records(lines: Iterator[str], separator: str, name: str, strict: bool = True) -> Iterator[str]:
    """Each row as one line, with `CELL_END` between its cells. A space stands for any run of spaces and tabs.

    Unless `strict`, a quote that is never closed swallows the rows after it.
    """
    is_spaced = separator == " "

    def for_csv(line: str) -> str:
        line = line if separator == CELL_END else line.replace(CELL_END, " ")
        return line.replace("\t", " ").strip() if is_spaced else line

    for number, line in enumerate(lines, 1):
        # `split` would also cut at a no-break space.
        if '"' not in line and (line.isascii() if is_spaced else CELL_END not in line):
            yield CELL_END.join(line.split()) if is_spaced else line.rstrip("\r\n").replace(separator, CELL_END)
            continue
        try:
            rest = map(for_csv, chain([line], lines))
            cells = next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=strict))
        except csv.Error as error:
            raise ValueError(
                f'{name}, row {number}: a cell is badly quoted or too long ({error}). Close its quote, and write "" '
                "for a quote inside it."
            ) from error
        yield CELL_END.join(cells).replace("\n", " ").replace("\r", " ")
