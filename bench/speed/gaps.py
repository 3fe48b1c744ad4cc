"""What `width.py` collects from each door of the product, and the ways of measuring it."""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from interleave import interleave

LSQBENCH = str(Path(sys.executable).with_name("lsqbench"))

Call = Callable[[], object]


@dataclass(frozen=True)
class Gap:
    """Our seconds beside those of the rival that a user would otherwise call, or of the machine's limit."""

    door: str
    case: str
    ours: float
    rival: str
    theirs: float
    remark: str = ""

    @property
    def lead(self) -> float:
        return self.theirs / self.ours


@dataclass(frozen=True)
class Growth:
    """The cost at one size and at ten times that size, beside the factors that the algorithm needs."""

    door: str
    case: str
    seconds: tuple[float, float]
    peak_bytes: tuple[int, int]
    time_needed: float = 10
    memory_needed: float = 10


def race(door: str, case: str, ours: Call, rivals: Mapping[str, Call], rounds: int = 3, remark: str = "") -> Gap:
    """Ours against the fastest of the rivals, in one interleaved run."""
    seconds = interleave({"": ours, **rivals}, rounds)
    best = min(rivals, key=lambda rival: seconds[rival])
    return Gap(door, case, seconds[""], best, seconds[best], remark)


def command(words: Sequence[str | Path], **options: object) -> Call:
    """A call that runs a process to its end, and raises if that fails."""
    return partial(subprocess.run, words, check=True, capture_output=True, **options)


def peak_bytes(words: Sequence[str | Path]) -> int:
    """The peak resident memory of the largest process of a command. It needs Linux."""
    # A child inherits its parent's peak, so a small process stands between.
    program = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", program, *words]))
