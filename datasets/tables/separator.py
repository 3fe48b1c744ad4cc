"""What separates the fields of a text file. CleverCSV decides wherever there is a choice."""

import re

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
_NUMBER = rb"[-+]?[\d.]+(,\d+)?([eE][-+]?\d+)?"
# Nothing but numbers, of which two have only spaces between them, and not as in 1 234.
_SPACED_NUMBERS = re.compile(rb"(?=.*\d( {2,}| (?!\d{3}\b))[-+\d.])\s*%s(\s+%s)+\s*" % (_NUMBER, _NUMBER))
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 20, 60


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
    present = [mark for mark in SEPARATORS if any(mark.encode() in line for line in lines)]
    throughout = [mark for mark in present if all(mark.encode() in line for line in lines)]
    # Importing the sniffer takes a tenth of the time of a large fit, so it is asked only where there is a choice.
    if (
        len(throughout) == 1
        and throughout != [" "]
        and len({line.count(throughout[0].encode()) for line in lines}) == 1
    ):
        return throughout[0]
    # Titles come first, so the later lines are data.
    body = lines[len(lines) // 2 :]
    # The sniffer knows no separator that is spaces here and a tab there.
    if all(map(_SPACED_NUMBERS.fullmatch, body)):
        return " "
    # 1,5;2,5 splits as evenly at its commas as at its semicolon, so the sniffer is not offered decimal commas.
    if all(re.search(rb"[\t;|]", line) and not re.search(rb"(?<!\d),|,(?!\d)", line) for line in body):
        present = [mark for mark in present if mark != ","]
    return _sniff(lines, present, name) if len(present) > 1 else "".join(present) or " "


def _sniff(lines: list[bytes], candidates: list[str], name: str) -> str:
    from clevercsv import Detector

    # A run of spaces is one separator at most, and a space beside another separator is none.
    sample = b"\n".join(re.sub(rb" *([,;|\t]) *| +", lambda run: run[1] or b" ", line.strip(b" ")) for line in lines)
    dialect = Detector().detect(sample.replace(b"\0", b"").decode(errors="replace"), delimiters=candidates)
    if dialect is None or not dialect.delimiter or _is_doubtful(dialect.delimiter, sample):
        choices = " or ".join(SEPARATORS[mark] for mark in candidates)
        raise ValueError(f"{name} could be separated by {choices}. Say which with --separator.")
    return dialect.delimiter


def _is_doubtful(choice: str, sample: bytes) -> bool:
    later = sample.splitlines()[sample.count(b"\n") // 2 :]
    if choice != ",":
        return choice == " " and all(re.search(rb"[;|]", line) for line in later)
    # Lyon 1,5 can be cut at either mark, unless a header, a decimal point or a time of day shows otherwise.
    is_spaced = all(b" " in line and not re.search(rb"\d\.\d+,|,\d+\.\d|:\d\d,", line) for line in later)
    return is_spaced and not re.search(rb"(?<!\d),|,(?!\d)|,\d+,", sample)
