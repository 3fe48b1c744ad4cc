"""The data files that a user's solver reads, so that resuming notices when one has changed.

Python reports every file that is opened through it. One that a native library opens by itself goes unseen.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ..plan.fingerprints import is_installed, is_ours

_SYSTEM = ("/proc", "/sys", "/dev")
# Python's and numba's compiled code.
_CACHES = (".pyc", ".nbi", ".nbc")

_watchers: list["Opened"] = []


class Opened:
    """The files that were opened while it was watching."""

    def __init__(self) -> None:
        self.read: set[Path] = set()
        self.written: set[Path] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _listen()
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.pop()

    def data_files(self) -> set[str]:
        """With those that it looked for in vain. One that it also writes is a log or a cache."""
        return {str(file) for file in self.read - self.written if _may_be_data(file)}


@cache
def _listen() -> None:
    """A hook cannot be removed, so a worker gets one only if it loads a solver of the user's."""
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if _watchers and event == "open" and not isinstance(arguments[0], int):
        file, _, flags = arguments
        files = _watchers[-1].written if flags & (os.O_WRONLY | os.O_RDWR) else _watchers[-1].read
        files.add(Path(os.path.abspath(os.fsdecode(file))))  # noqa: PTH100 (it removes "..", and follows no link)


def _may_be_data(file: Path) -> bool:
    if file.suffix in _CACHES or is_installed(str(file)) or is_ours(str(file)) or file.is_dir():
        return False
    return not any(map(file.is_relative_to, (*_SYSTEM, tempfile.gettempdir())))
