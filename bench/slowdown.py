"""How much slower each case became between two runs, once the machine's own drift is allowed for.

Everything works on logarithms of times.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median

from .intervals import CONFIDENCE, Estimate, Samples, estimate

# The chance that noise alone puts any interval of a comparison wholly above 1.
FALSE_ALARM_RATE = 0.01
# What differs between runs and shows in no sample of either, such as memory layout: its least and its most.
_SCATTER = (0.02, 0.10)
_UNCONTROLLED_DRIFT = 0.05
_FEWEST_TO_POOL = 3


@dataclass(frozen=True)
class Timing:
    """The samples of one case, and those of the control workloads that were timed along with it."""

    samples: Samples
    controls: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Slowdown:
    """New time over old.

    Attributes:
        ratio: With the drift divided out. Its interval holds for all the cases of the comparison at once.
        drift: The same ratio for the controls; 1 without any.
    """

    ratio: Estimate
    drift: float

    def exceeds(self, tolerance: float) -> bool:
        """It is surely slower, and by more than `tolerance` both on the clock and against the controls."""
        return self.ratio.low > 1 and min(self.ratio.value, self.ratio.value * self.drift) > 1 + tolerance

    def inverse(self) -> "Slowdown":
        value, low, high = self.ratio
        return Slowdown(Estimate(1 / value, 1 / high, 1 / low if low else math.inf), 1 / self.drift)


@dataclass(frozen=True)
class _Shift:
    change: float
    error: float
    drift: float


def slowdowns(pairs: Sequence[tuple[str, Timing, Timing]]) -> tuple[list[Slowdown], dict[str, Slowdown]]:
    """From `(solver, old, new)` for each case: each case's slowdown, and each solver's over all its cases."""
    shifts = [_shift(old, new) for _, old, new in pairs]
    by_solver = defaultdict(list)
    for (solver, _, _), shift in zip(pairs, shifts, strict=True):
        by_solver[solver].append(shift)
    pooled = {solver: own for solver, own in by_solver.items() if len(own) >= _FEWEST_TO_POOL}
    scatter = _scatter(list(pooled.values()))
    width = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / max(1, len(shifts) + len(pooled)))

    def bound(shift: _Shift) -> Slowdown:
        margin = width * math.hypot(shift.error, scatter)
        ratio = Estimate(*(math.exp(shift.change + side * margin) for side in (0, -1, 1)))
        return Slowdown(ratio, math.exp(shift.drift))

    return [bound(shift) for shift in shifts], {solver: bound(_pool(own)) for solver, own in pooled.items()}


def _shift(old: Timing, new: Timing) -> _Shift:
    before, after = estimate(old.samples), estimate(new.samples)
    change, error = math.log(after.value / before.value), math.hypot(_error(before), _error(after))
    drifts = [
        math.log(median(new.controls[name]) / median(old.controls[name]))
        for name in old.controls.keys() & new.controls.keys()
    ]
    if not drifts:
        return _Shift(change, math.hypot(error, _UNCONTROLLED_DRIFT), 0.0)
    drift = median(drifts)
    # Nobody knows which control a solver resembles, so as far as they disagree the correction is in doubt.
    doubt = fmean(abs(each - drift) for each in drifts)
    return _Shift(change - drift, math.hypot(error, doubt), drift)


def _error(time: Estimate) -> float:
    return math.log(time.high / time.value) / NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def _scatter(solvers: Sequence[Sequence[_Shift]]) -> float:
    """How far the cases of one solver differ in their change, as a robust standard deviation."""
    deviations = []
    for own in solvers:
        centre = median(shift.change for shift in own)
        deviations += [abs(shift.change - centre) for shift in own]
    least, most = _SCATTER
    return min(max(median(deviations or [0.0]) / NormalDist().inv_cdf(0.75), least), most)


def _pool(shifts: Sequence[_Shift]) -> _Shift:
    error = median(shift.error for shift in shifts) * math.sqrt(math.pi / 2 / len(shifts))
    return _Shift(median(shift.change for shift in shifts), error, median(shift.drift for shift in shifts))
