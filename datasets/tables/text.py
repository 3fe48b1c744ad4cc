"""Bytes to text, and the separator of its fields. Libraries decide both."""

import codecs
import math
import re

from charset_normalizer import from_bytes

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
# Among all the code pages there are, a few short labels fit too many.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 20, 60


def decode(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, which is what the parsers take, and the name of the encoding that it had."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), codecs.lookup(encoding).name
        except LookupError as error:
            raise ValueError(f"There is no text encoding called '{encoding}'. Try utf-8, cp1252 or gbk.") from error
        except UnicodeError as error:
            raise ValueError(f"{name} is not {encoding} text ({error}). Pass another --encoding.") from error
    # A table is mostly punctuation, which the default threshold takes for noise.
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False).best()
    if match is None:
        raise ValueError(
            f"{name} is not text in a known encoding. If it is a table, name its encoding with --encoding."
        )
    return data if match.encoding == "utf_8" and not match.bom else match.output(), codecs.lookup(match.encoding).name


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
    # Titles come first, so the later lines show what can separate the data.
    body = lines[len(lines) // 2 :]
    present = [mark for mark in SEPARATORS if any(mark.encode() in line for line in body)]
    separator = _sniff(lines, present, name) if len(present) > 1 else "".join(present) or " "
    if separator == "\t" and all(re.search(rb"\d\.? {2,}[-+.\d]", line) for line in body):
        return " "  # numbers lined up with spaces, and a tab somewhere among them
    return separator


def _sniff(lines: list[bytes], candidates: list[str], name: str) -> str:
    from clevercsv import Detector

    # A run of spaces is one separator at most, and a space beside another separator is none.
    sample = b"\n".join(re.sub(rb" *([,;|\t]) *| +", lambda run: run[1] or b" ", line.strip(b" ")) for line in lines)
    dialect = Detector().detect(sample.replace(b"\0", b"").decode(errors="replace"), delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        choices = " or ".join(SEPARATORS[mark] for mark in candidates)
        raise ValueError(f"{name} could be separated by {choices}. Say which with --separator.")
    return dialect.delimiter
