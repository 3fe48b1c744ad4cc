"""Bytes to text, and the separator of its fields. Libraries decide both."""

import codecs
import re

import chardet

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
# Among all the code pages there are, a few short labels fit too many.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_DETECTED_BYTES = 1 << 22
# Two numbers with only spaces between them, and not as in 1 234.
_SPACED_NUMBERS = rb"(^|\s)[-+]?[\d.]+( {2,}| (?!\d{3}\b))[-+]?[\d.]+(\s|$)"
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 20, 60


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
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except LookupError as error:
        raise ValueError(f"There is no text encoding called '{encoding}'. Try utf-8, cp1252 or gbk.") from error
    except UnicodeError as error:
        raise undecodable(name, encoding) from error


def undecodable(name: str, encoding: str) -> ValueError:
    return ValueError(f"{name} is not {encoding} text throughout. Name its encoding with --encoding, such as cp1252.")


def find_separator(data: bytes, name: str, given: str | None) -> str:
    """The character between fields. A space stands for any run of spaces and tabs."""
    if given:
        separator = _SPELLINGS.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise ValueError(f"The separator must be one ASCII character, 'tab' or 'whitespace', not {given!r}.")
        return separator
    if declared := re.match(rb'"?sep=([!#-~\t])"?[\r\n]', data):
        return declared[1].decode()
    lines = [line for line in data[:_SAMPLE_BYTES].splitlines() if line.strip()][:_SAMPLE_LINES]
    candidates = _candidates([re.sub(rb'"[^"]*"', b"q", line) for line in lines])
    return _sniff(lines, candidates, name) if len(candidates) > 1 else "".join(candidates) or " "


def _candidates(lines: list[bytes]) -> list[str]:
    """The separators that occur, less those that only stand inside numbers and phrases."""
    # Titles come first, so the later lines show what can separate the data.
    body = lines[len(lines) // 2 :]
    present = [mark for mark in SEPARATORS if any(mark.encode() in line for line in body)]
    even = [mark for mark in present if mark != " " and len({line.count(mark.encode()) for line in body}) == 1]
    if "\t" in present and all(re.search(_SPACED_NUMBERS, line) for line in body):
        return [" "]
    header = next((line for line in reversed(lines) if not re.search(rb"\b\d", line)), b"")
    if even == [","] and header.count(b",") == body[0].count(b","):
        return even
    if "," in present and any(_commas_are_in_numbers(body, header, mark.encode()) for mark in present if mark != ","):
        present.remove(",")
    return [mark for mark in present if mark != " " or not set(even) & set(present)]


def _commas_are_in_numbers(lines: list[bytes], header: bytes, separator: bytes) -> bool:
    """1,5;2,5 splits as evenly at its commas as at its semicolon, which can mislead the sniffer."""
    rows = [line.split(None if separator == b" " else separator) for line in lines]
    fields = [field for row in rows for field in row if b"," in field]
    is_even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    # "shop 1,5" is more likely a label and a number.
    is_labelled = all(row[0].isalpha() and b"," in row[-1] for row in rows) and len(header.split()) != len(rows[0])
    return (
        is_even
        and not (separator == b" " and is_labelled)
        and all(re.fullmatch(rb"[-+ \d.'\x80-\xff]*\d,\d+\s*", field) for field in fields)
    )


def _sniff(lines: list[bytes], candidates: list[str], name: str) -> str:
    from clevercsv import Detector

    # A run of spaces is one separator at most, and a space beside another separator is none.
    sample = b"\n".join(re.sub(rb" *([,;|\t]) *| +", lambda run: run[1] or b" ", line.strip(b" ")) for line in lines)
    dialect = Detector().detect(sample.replace(b"\0", b"").decode(errors="replace"), delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        choices = " or ".join(SEPARATORS[mark] for mark in candidates)
        raise ValueError(f"{name} could be separated by {choices}. Say which with --separator.")
    return dialect.delimiter
