"""The library only logs why it makes a caller wait. The command line shows that, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Printer(logging.Handler):
    """Prints a line once, although each worker may send it."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self._shown:
            self._shown.add(line)
            # Looked up now, since the progress bar replaces the stream while it shows.
            print(line, file=sys.stderr, flush=True)


@contextmanager
def showing_notices() -> Iterator[None]:
    log, printer = logging.getLogger("lsqbench"), _Printer()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(printer)
    try:
        yield
    finally:
        log.removeHandler(printer)
        log.setLevel(level)
