"""Bytes to text, and the separator of its fields. Libraries decide both."""

import codecs
import re

import chardet

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
# Among all the code pages there are, a few short labels fit too many.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_DETECTED_BYTES = 1 << 22
_NUMBER = rb"[-+]?[\d.]+(,\d+)?([eE][-+]?\d+)?"
# Nothing but numbers, of which two have only spaces between them, and not as in 1 234.
_SPACED_NUMBERS = re.compile(rb"(?=.*\d( {2,}| (?!\d{3}\b))[-+\d.])\s*%s(\s+%s)+\s*" % (_NUMBER, _NUMBER))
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
    except UnicodeDecodeError as error:
        raise undecodable(name, encoding, len((data[: error.start].decode(encoding) + ".").splitlines())) from error


def undecodable(name: str, encoding: str, line: int) -> ValueError:
    return ValueError(
        f"{name}, line {line}: this is not {encoding} text. Name the file's encoding with --encoding, such as cp1252 "
        "or gbk."
    )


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
    # Titles come first, so the later lines are data.
    body = lines[len(lines) // 2 :]
    # The sniffer knows no separator that is spaces here and a tab there.
    if all(map(_SPACED_NUMBERS.fullmatch, body)):
        return " "
    present = [mark for mark in SEPARATORS if any(mark.encode() in line for line in lines)]
    # 1,5;2,5 splits as evenly at its commas as at its semicolon, so the sniffer is not offered decimal commas.
    if all(re.search(rb"[\t;|]", line) and not re.search(rb"(?<!\d),|,(?!\d)", line) for line in body):
        present = [mark for mark in present if mark != ","]
    throughout = [mark for mark in present if all(mark.encode() in line for line in lines)]
    # Importing the sniffer takes a tenth of the time of a large fit, so it is asked only where there is a choice.
    if len(throughout) == 1 and throughout != [" "]:
        return throughout[0]
    return _sniff(lines, present, name) if len(present) > 1 else "".join(present) or " "


def _sniff(lines: list[bytes], candidates: list[str], name: str) -> str:
    from clevercsv import Detector

    # A run of spaces is one separator at most, and a space beside another separator is none.
    sample = b"\n".join(re.sub(rb" *([,;|\t]) *| +", lambda run: run[1] or b" ", line.strip(b" ")) for line in lines)
    dialect = Detector().detect(sample.replace(b"\0", b"").decode(errors="replace"), delimiters=candidates)
    if dialect is None or not dialect.delimiter:
        choices = " or ".join(SEPARATORS[mark] for mark in candidates)
        raise ValueError(f"{name} could be separated by {choices}. Say which with --separator.")
    return dialect.delimiter
