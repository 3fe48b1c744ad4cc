"""Which solver is fastest on a problem, among those that get it right."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from lsqbench.reports import wording

from .intervals import Estimate, Samples, is_tie, paired_ratio

# An iterative solver's tolerance and iteration limit are arbitrary, so stopping short of them does not bar it.
MAY_COMPETE_BY_TRACE = ("ok", "not_converged", "inaccurate")


class _Series:
    """Samples that keep their median and their ratios to others, which every digit threshold asks for again."""

    def __init__(self, samples: Samples) -> None:
        self._samples, self.seconds = samples, median(samples.values())
        self._ratios = {self: Estimate(1.0, 1.0, 1.0)}

    def over(self, other: "_Series") -> Estimate:
        if other not in self._ratios:
            self._ratios[other] = paired_ratio(self._samples, other._samples)
        return self._ratios[other]


@dataclass(frozen=True)
class Contender:
    """What the verdict needs to know of one case.

    Attributes:
        digits: Of its answer. NaN without one.
        progress: `(digits, seconds)` along its trace. Empty for a direct solver.
        samples: Of the whole call.
        samples_to_digits: Of the call cut short at the study's digits, where that was timed.
    """

    solver: str
    status: str
    digits: float
    samples: Samples
    samples_to_digits: Samples
    progress: Sequence[tuple[float, float]] = ()

    @cached_property
    def whole(self) -> _Series:
        return _Series(self.samples)

    @cached_property
    def cut_short(self) -> _Series:
        return _Series(self.samples_to_digits) if self.samples_to_digits else self.whole


class Standing(NamedTuple):
    """A solver that has the digits asked for.

    Attributes:
        to_digits: `seconds` is its time to reach those digits, not that of its whole call.
        ratio: Its time over the winner's, round by round.
        tied: It cannot be told apart from the winner. True for the winner.
    """

    solver: str
    seconds: float
    digits: float
    to_digits: bool
    ratio: Estimate
    tied: bool


@dataclass(frozen=True)
class Verdict:
    """The ranking on one problem, at one thread count and one digit threshold.

    Attributes:
        ranking: Fastest first.
        fast_but_wrong: Solvers that took less time than the winner and lack the digits, fastest first. One that
            refused its own answer misleads nobody, and is not among them.
        note: Why the ranking is empty.
    """

    problem: str
    threads: int
    digits: float
    ranking: tuple[Standing, ...] = ()
    fast_but_wrong: tuple[str, ...] = ()
    note: str = ""

    @property
    def winner(self) -> str | None:
        return self.ranking[0].solver if self.ranking else None

    @property
    def fastest(self) -> tuple[str, ...]:
        """The winner, then the solvers that tie with it."""
        return tuple(standing.solver for standing in self.ranking if standing.tied)

    @property
    def ties(self) -> tuple[str, ...]:
        """The other solvers that tie with the winner."""
        return self.fastest[1:]

    @property
    def runner_up(self) -> Standing | None:
        """The fastest solver that is measurably slower than the winner."""
        return next((standing for standing in self.ranking if not standing.tied), None)


def decide(problem: str, threads: int, contenders: Sequence[Contender], digits: float, sure_digits: float) -> Verdict:
    """Rank the contenders that reach `digits`. `sure_digits` is how many the reference itself is sure of."""
    if sure_digits < digits:
        sure = wording.digits(sure_digits)
        note = f"the reference is sure of only {sure} digits, too few to tell who has {digits:g}"
        return Verdict(problem, threads, digits, note=note)
    qualified = [entry for contender in contenders if (entry := _qualify(contender, digits))]
    if not qualified:
        return Verdict(problem, threads, digits, note=_why_nobody(contenders, digits))

    qualified.sort(key=lambda entry: entry.seconds)
    best = qualified[0]
    ranking = []
    for entry in qualified:
        ratio = Estimate(*(value * entry.scale / best.scale for value in entry.series.over(best.series)))
        # Rounds can rank two solvers the other way round from their medians. That is no ground to part them.
        tied = is_tie(ratio) or ratio.value < 1
        ranking.append(Standing(entry.solver, entry.seconds, entry.digits, entry.to_digits, ratio, tied))

    ranked = {entry.solver for entry in qualified}
    wrong = [
        (each.whole.seconds, each.solver)
        for each in contenders
        if each.samples and each.solver not in ranked and each.status != "refused" and not each.digits >= digits
    ]
    faster = tuple(solver for seconds, solver in sorted(wrong) if seconds < best.seconds)
    return Verdict(problem, threads, digits, tuple(ranking), faster)


class _Entry(NamedTuple):
    """A contender that reaches the threshold. `series` gives the spread of its time, and `seconds` the time."""

    solver: str
    series: _Series
    seconds: float
    digits: float
    to_digits: bool

    @property
    def scale(self) -> float:
        return self.seconds / self.series.seconds


def _qualify(contender: Contender, digits: float) -> _Entry | None:
    if not contender.samples:
        return None
    if contender.status in MAY_COMPETE_BY_TRACE:
        for reached, seconds in contender.progress:
            if reached >= digits:
                return _Entry(contender.solver, contender.cut_short, seconds, reached, True)
    if contender.status == "ok" and contender.digits >= digits:
        return _Entry(contender.solver, contender.whole, contender.whole.seconds, contender.digits, False)
    return None


def _why_nobody(contenders: Sequence[Contender], digits: float) -> str:
    scored = [contender for contender in contenders if contender.digits >= 0]
    if not scored:
        return "no solver gave an answer"
    best = max(scored, key=lambda contender: contender.digits)
    status = "" if best.status == "ok" else f" ({best.status})"
    kept = wording.digits(best.digits)
    return f"no solver qualifies at {digits:g} digits; the best is {best.solver} with {kept}{status}"
