"""What a comparison can find in a case."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class InconclusiveReason(StrEnum):
    """Why something could not be judged, and what to do about it."""

    BUSY = (
        "Other work took the cores that the solver needed. Close other programs, or leave them a core with "
        "--threads (under pytest, OPENBLAS_NUM_THREADS), and measure again."
    )
    NOISE = (
        "The samples are too few or too scattered to rule out a slowdown. Measure again, with more rounds "
        "(a study's `rounds` and `sampling`, or --benchmark-min-rounds), or on one thread."
    )
    FEW_PAIRS = (
        "The pairs of processes were too few or too scattered to rule out a change of time. Raise --max-seconds or "
        "--time-tolerance, or use smaller problems and one thread."
    )
    UNCONTROLLED = (
        "Without control workloads, a change of this size may be the machine's. Time the test with the lsq_benchmark "
        "fixture, or measure again on a quieter machine with OPENBLAS_NUM_THREADS=1."
    )
    NOT_MEASURED = (
        "The new run lacks a measurement that the baseline has. Raise the study's `budget` if the case was skipped, "
        "leave out --accuracy-only, or have the test call the same fixture as before."
    )
    NO_BASELINE = (
        "The baseline has no result to compare with. Take the last revision or run in which it works, or measure the "
        "baseline again once it does. If it is known to fail, leave the solver out, or mark its test with xfail."
    )
    UNVERIFIED = (
        "The exact solution could not be verified; the problem's notes say why. Set its `rcond`, or leave it out."
    )
    REFERENCE = (
        "The exact solution has another rank or fewer sure digits than in the baseline. Measure the baseline again, "
        "with the same data and the same version of lsqbench."
    )
    OBJECTIVE = (
        "The problem has other weights, another ridge or intercept, or another batch than in the baseline. Measure "
        "both with the same."
    )
    REPEATS = (
        "More repeats fail or lose digits than in the baseline, which may be chance. Measure both with more repeats."
    )
    SETUP = (
        "A solver has a new set-up, or a far longer one, which its time leaves out. If that is meant, make this the "
        "baseline; otherwise move that work back into the call."
    )
    MEASURE = "A test asks for digits that its answer has only by the baseline's older measure. Lower its `digits`."
    NOTHING_SHARED = (
        "The runs have no case in common. Measure both with the same data, solver labels and --threads, or with the "
        "same names of tests."
    )


class Measure(StrEnum):
    """What can change in a case."""

    TIME = "time"
    DIGITS = "digits"
    MEMORY = "memory"
    STATUS = "status"


class Finding(NamedTuple):
    """One change in a case.

    Attributes:
        detail: The case's message, which is too long for a table.
        column: The column of `CaseRow` whose old and new values show the change.
        measure: What has surely changed, for better or worse. None if nothing has.
    """

    summary: str
    detail: str | None = None
    regressed: bool = False
    doubt: InconclusiveReason | None = None
    column: str | None = None
    measure: Measure | None = None

    @property
    def text(self) -> str:
        return self.summary if self.detail is None else f"{self.summary}: {self.detail}"


def joined(texts: Iterable[str]) -> str:
    """Findings in one line. A message that ends in a full stop loses it before the next finding."""
    return "; ".join(texts).replace(".; ", "; ")
