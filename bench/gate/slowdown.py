"""How much slower each case became between two runs, once the machine's own drift is allowed for.

Everything works on logarithms of times.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist, fmean, median
from typing import NamedTuple

import numpy as np

from ..intervals import CONFIDENCE, Estimate, Samples, estimate
from ..measure.controls import THREADS

# The chance that noise alone puts any interval of a comparison wholly above 1.
FALSE_ALARM_RATE = 0.01
# Standard deviations of what differs between runs and shows in no sample of either.
_LAYOUT = 0.03
_THREAD_PLACEMENT = 0.08
_UNCONTROLLED_DRIFT = 0.05
# Cases that differ by more than this have really changed in different ways.
_MOST_SCATTER = 0.2
_FEWEST_TO_POOL = 3
# A call shorter than the scheduler's slice mostly runs undisturbed, however much other work is waiting.
_SHORT_CALL = 1e-3
_STALL = 2.5
# When a host moves two virtual cores apart, the threads control slows by 1.4 and threaded LAPACK by up to 2.2.
_PARTED, _HANDOVER_GAIN = 1.3, 2.5


@dataclass(frozen=True)
class Timing:
    """The samples of one case, and the conditions in which they were taken.

    Attributes:
        controls: The samples of each control workload that was timed along with it.
        threaded: It kept more than one thread busy.
        crowded: Other work was seen to take cores that the run needed.
    """

    samples: Samples
    controls: Mapping[str, Sequence[float]]
    threaded: bool = False
    crowded: bool = False


@dataclass(frozen=True)
class Slowdown:
    """New time over old.

    Attributes:
        ratio: With the drift divided out. Its interval holds for all the cases of the comparison at once. It starts
            at 0, or has no end, if other work may have inflated the new time or the old one.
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


class _Shift(NamedTuple):
    """A change of time, with the drift taken out.

    Attributes:
        error: The standard deviation of the noise that each case has for itself.
        bias: That of the noise that all the cases of a solver may share.
        excuse: How much of the change the machine may yet account for; `hidden`, how much it may conceal.
    """

    change: float
    error: float
    bias: float
    drift: float
    excuse: float
    hidden: float


def slowdowns(pairs: Sequence[tuple[str, Timing, Timing]]) -> tuple[list[Slowdown], dict[str, Slowdown]]:
    """From `(solver, old, new)` for each case: each case's slowdown, and each solver's over all its cases."""
    handovers = [seconds for _, *both in pairs for timing in both for seconds in timing.controls.get(THREADS, ())]
    usual_handover = sorted(handovers)[len(handovers) // 10] if handovers else math.inf
    shifts = [_shift(old, new, usual_handover) for _, old, new in pairs]
    by_solver = defaultdict(list)
    for (solver, _, _), shift in zip(pairs, shifts, strict=True):
        if math.isfinite(shift.error + shift.excuse + shift.hidden):
            by_solver[solver].append(shift)
    pooled = {solver: own for solver, own in by_solver.items() if len(own) >= _FEWEST_TO_POOL}
    scatter = _scatter(list(pooled.values()))
    width = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / max(1, len(shifts) + len(pooled)))

    def bound(cases: Sequence[_Shift]) -> Slowdown:
        shift = _Shift(*map(median, zip(*cases, strict=True)))
        # The variance of a median, in variances of one case.
        share = min(1, math.pi / 2 / len(cases))
        noise = width * math.sqrt(share * (shift.error**2 + scatter**2) + shift.bias**2)
        ends = shift.change - math.hypot(noise, shift.excuse), shift.change + math.hypot(noise, shift.hidden)
        return Slowdown(Estimate(math.exp(shift.change), *map(math.exp, ends)), math.exp(shift.drift))

    return [bound([shift]) for shift in shifts], {solver: bound(own) for solver, own in pooled.items()}


def _shift(old: Timing, new: Timing, usual_handover: float) -> _Shift:
    before, after = estimate(old.samples), estimate(new.samples)
    threaded = old.threaded or new.threaded
    shared = old.controls.keys() & new.controls.keys()
    drifts = [math.log(median(new.controls[name]) / median(old.controls[name])) for name in shared - {THREADS}]
    drift = median(drifts or [0.0])
    if threaded and THREADS in shared:
        changes = _most_handover_rise(old, new, usual_handover), -_most_handover_rise(new, old, usual_handover)
        drifts += [drift + _HANDOVER_GAIN * (change - drift) for change in changes]
    # Nobody knows which control a solver resembles, so it may have drifted as far as any of them.
    most, least = max(drifts, default=0.0), min(drifts, default=0.0)
    return _Shift(
        change=math.log(after.value / before.value) - drift,
        error=math.hypot(_error(before), _error(after)),
        bias=math.hypot(_LAYOUT, _THREAD_PLACEMENT * threaded, _UNCONTROLLED_DRIFT * (not drifts)),
        drift=drift,
        excuse=math.inf if _is_disturbed(new, before.value, usual_handover) else most - drift,
        hidden=math.inf if _is_disturbed(old, after.value, usual_handover) else drift - least,
    )


def _most_handover_rise(old: Timing, new: Timing, usual: float) -> float:
    """The cost jumps between levels, so a solver's median and the control's can part."""
    before, after = np.quantile(old.controls[THREADS], 0.25), np.quantile(new.controls[THREADS], 0.75)
    # A busy host raises the control too, without parting the cores. So the old run's may have been a false high.
    return math.log(after / (min(before, usual) if after > _PARTED * usual else before))


def _is_disturbed(timing: Timing, other_seconds: float, usual_handover: float) -> bool:
    """Beside other work a threaded BLAS call can take a hundred times as long, and no control follows it so far."""
    stalled = fmean(timing.controls.get(THREADS) or [0.0]) > _STALL * usual_handover
    return (timing.crowded or stalled) and (timing.threaded or other_seconds > _SHORT_CALL)


def _error(time: Estimate) -> float:
    return math.log(time.high / time.value) / NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def _scatter(solvers: Sequence[Sequence[_Shift]]) -> float:
    """How far the cases of one solver differ in their change, as a robust standard deviation."""
    deviations = []
    for own in solvers:
        # Differences of pairs, since deviations from the median of a few cases would read too small.
        deviations += [abs(one.change - other.change) / math.sqrt(2) for one, other in pairwise([*own, own[0]])]
    return min(median(deviations or [0.0]) / NormalDist().inv_cdf(0.75), _MOST_SCATTER)
