"""From the bytes of a text file to lines that a strict CSV parser reads: the encoding, the separator and the quotes."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from itertools import chain, islice

import chardet
import numpy as np
import polars as pl

from ..questions import Option, Question
from .numerals import find_numeral

# A space stands for any run of spaces and tabs.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
# Among all the code pages there are, a few short labels fit too many.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_DETECTED_BYTES, _SAMPLE_BYTES, _SAMPLE_LINES = 1 << 22, 100_000, 60


def decode(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with LF after each line, and the name of the encoding that it had."""
    encoding = encoding or chardet.detect(data, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError(f"{name} does not look like text. If it is a table, name its encoding with --encoding.")
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8").removesuffix("-sig")
        if encoding != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError as error:
        raise ValueError(f"There is no text encoding called '{encoding}'. Try utf-8, cp1252 or gbk.") from error
    except UnicodeDecodeError as error:
        line = len((data[: error.start].decode(encoding) + ".").splitlines())
        raise ValueError(
            f"{name}, line {line}: this is not {encoding} text. Name the file's encoding with --encoding, such as "
            "cp1252 or gbk."
        ) from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n", encoding


def named_separator(given: str) -> str:
    separator = _SPELLINGS.get(given.lower(), given)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError(f"The separator must be one ASCII character, 'tab' or 'whitespace', not {given!r}.")
    return separator


def find_separator(data: bytes, name: str) -> str:
    """The separator that CleverCSV scores highest on the first lines, apart from comments and padding."""
    lines = (line.strip(b" \n") for line in io.BytesIO(data) if line.strip() and not re.match(rb"#+\s", line))
    text = b"\n".join(islice(lines, _SAMPLE_LINES))[:_SAMPLE_BYTES].decode(errors="replace").replace("\0", "")
    sample = re.sub(r" +([,;|\t]) *|([,;|\t ]) +", r"\1\2", text)
    # The comma of a number between semicolons is no candidate. That often spares importing CleverCSV, which is slow.
    rest = re.sub(r"(?m)(?<=;)-?\d+,\d+(?=;|$)|^-?\d+,\d+(?=;)", "", sample)
    if len(marks := [mark for mark in SEPARATORS if mark in rest]) < 2:
        return "".join(marks) or " "
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    found = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    scores = {mark: found[dialect].Q or 0.0 for mark, dialect in zip(marks, dialects, strict=True)}
    close = [mark for mark in marks if 2 * scores[mark] >= max(scores.values())]
    # Cut at its commas, 1,5;2,5 scores well, but leaves the cell 5;2.
    close = [mark for mark in close if not _leaves_two_numbers(sample, mark)] or close
    first, *tied = (mark for mark in close if scores[mark] == max(map(scores.__getitem__, close)))
    if tied:
        choices = " or ".join(SEPARATORS[mark] for mark in (first, *tied))
        options = [Option("separator", {"\t": "tab", " ": "whitespace"}.get(mark, mark)) for mark in (first, *tied)]
        raise Question(f"{name} could be separated by {choices}.", options)
    return first


def _leaves_two_numbers(sample: str, separator: str) -> bool:
    cells = re.split(r"\s" if separator == " " else f"[{separator}\n]", sample)
    return any(re.fullmatch(r"[-+.\d]+([\t;| ][-+.\d]+)+", cell) and not find_numeral(cell) for cell in cells)


def standard_form(data: bytes, separator: str, name: str) -> bytes:
    """The text with one row to a line, no padding between fields that spaces separate, and quotes as in RFC 4180."""
    data = _single_spaced(data) if separator == " " else data
    if b'"' not in data:
        return data
    mark = rf"\x{ord(separator):02x}"
    field = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
    row, lines = f"^{field}(?:{mark}{field})*$", pl.read_lines(data).to_series()
    if (is_standard := lines.str.contains(row)).all():
        return data
    if pl.read_lines(joined := _joined_within_quotes(data)).to_series().str.contains(row).all():
        return joined
    # An inch mark or a space before a quote is left, and only a parser can tell which quotes then count.
    rows, remaining = [], zip(lines.to_list(), is_standard.to_list(), strict=True)
    for number, (line, is_done) in enumerate(remaining, 1):
        if not is_done:
            cells = split_row(chain([line], (f" {more}" for more, _ in remaining)), separator, f"{name}, row {number}")
            line = separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)
        rows.append(line)
    return "\n".join([*rows, ""]).encode()


def _joined_within_quotes(data: bytes) -> bytes:
    """The text with a space for each line break that follows an odd number of quotes."""
    codes = np.frombuffer(data, np.uint8).copy()
    quotes, breaks = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes[:-1] == ord("\n"))
    codes[breaks[np.searchsorted(quotes, breaks) % 2 == 1]] = ord(" ")
    return codes.tobytes()


def split_row(lines: Iterable[str], separator: str, place: str) -> list[str]:
    """The cells of the row that starts `lines`."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise ValueError(
            f'{place}: a cell is badly quoted or too long ({error}). Close its quote, and write "" for a quote '
            "inside it."
        ) from error


def _single_spaced(data: bytes) -> bytes:
    codes = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
    # polars filters several times as fast as NumPy does. The last space of each run stays, unless it starts a line.
    is_kept = np.append((codes[:-1] != ord(" ")) | (codes[1:] > ord(" ")), True)
    codes = pl.Series(codes).filter(pl.Series(is_kept)).to_numpy()
    kept = pl.Series(codes[1:]).filter(pl.Series((codes[1:] != ord(" ")) | (codes[:-1] != ord("\n"))))
    return kept.to_numpy().tobytes()
