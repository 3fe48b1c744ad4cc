"""A report is made to be shared, and an exception's text may name this machine's folders."""

import os
import re
from pathlib import Path

_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/\\])(?:/(?!/)|[A-Za-z]:[/\\])")
# A path in quotes has its backslashes doubled.
_SEPARATOR = re.compile(r"/|\\+")
_LONGEST_PATH = 1024


def without_folders(text: str) -> str:
    """Shorten `/home/user/work/weights.txt` to `.../weights.txt`.

    Only the disk can tell a path from other text, and where one with spaces ends.
    """
    kept, done = [], 0
    for path in _ABSOLUTE_PATH.finditer(text):
        if path.start() >= done and (length := _folder_length(text[path.start() : path.start() + _LONGEST_PATH])):
            kept += [text[done : path.start()], "..."]
            done = path.start() + length
    return "".join([*kept, text[done:]])


def _folder_length(text: str) -> int:
    """Of the longest folder with which the text starts. The last name stays, unless it is the user's own."""
    ends = [separator.start() for separator in _SEPARATOR.finditer(text)][1:]
    if text.startswith(home := os.path.expanduser("~")) and Path(home).name:  # noqa: PTH111 (it never raises)
        ends.append(len(home))
    return max((end for end in ends if os.path.isdir(text[:end])), default=0)  # noqa: PTH112 (it never raises)
