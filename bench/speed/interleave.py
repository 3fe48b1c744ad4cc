"""Time rival calls in one interleaved run, so that their ratios hold on a noisy machine."""

import math
import random
import statistics
import time
from collections.abc import Callable, Mapping

LARGE_SHAPES = [(1_000_000, 8), (1_000_000, 20), (200_000, 100), (50_000, 500)]
_BATCH_SECONDS = 0.005


def interleave(calls: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """The median seconds a call, over shuffled rounds, after a first call that may compile."""
    batches = {}
    for name, call in calls.items():
        call()
        batches[name] = math.ceil(_BATCH_SECONDS / _time(call, 1))
    samples: dict[str, list[float]] = {name: [] for name in calls}
    shuffler = random.Random(0)
    for _ in range(rounds):
        for name in shuffler.sample(list(calls), len(calls)):
            _wait_for_idle_threads()
            seconds = _time(calls[name], batches[name])
            # A short call is timed as in a loop: with its threads awake and the caches warm.
            samples[name].append(_time(calls[name], batches[name]) if seconds < 0.05 else seconds)
    return {name: statistics.median(seconds) for name, seconds in samples.items()}


def _time(call: Callable[[], object], batch: int) -> float:
    start = time.perf_counter()
    for _ in range(batch):
        call()
    return (time.perf_counter() - start) / batch


def _wait_for_idle_threads() -> None:
    """OpenBLAS's threads spin for a while after a call, and the next rival must not pay for that."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return
