"""The fixtures of the suite. pytest-benchmark does the timing; these order the tests and collect their medians."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from lsqbench.worker.background import wait_until_threads_sleep

from .results import OURS, Growth, PeerTimings, Results
from .saved_runs import SavedRuns

Call = Callable[[], Any]

_RESULTS = pytest.StashKey[Results]()
# Unless a test says otherwise, a call is timed for about 50 ms, in at least three rounds of at least 100 µs.
_EFFORT = pytest.mark.benchmark(max_time=0.05, min_rounds=3, min_time=1e-4)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "peers(*names): repeat the test for lsqbench and for each of these peers")
    config.addinivalue_line("markers", "slow: left out, unless -m names this marker")
    config.stash[_RESULTS] = Results()


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Time the sides in one order and then in reverse, so that a steady drift of the machine cancels in their ratio.

    This parameter is added last, so it varies fastest and the tests of one comparison follow each other.
    """
    if marker := metafunc.definition.get_closest_marker("peers"):
        sides = [OURS, *marker.args]
        forward = [f"{side}.1" for side in sides]
        backward = [f"{side}.2" for side in reversed(sides)]
        metafunc.parametrize("side_and_repeat", forward + backward)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    in_suite = [item for item in items if item.path.is_relative_to(Path(__file__).parent)]
    for item in in_suite:
        if not item.get_closest_marker("benchmark"):
            item.add_marker(_EFFORT)
    if "slow" not in config.getoption("markexpr"):
        slow = [item for item in in_suite if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    for title, lines in config.stash[_RESULTS].tables().items():
        terminalreporter.section(title)
        terminalreporter.write_line("\n".join(lines))


@pytest.fixture
def compare(benchmark: Any, request: pytest.FixtureRequest, side_and_repeat: str) -> Callable[..., None]:
    """Time one side of a comparison, and check its answer against that of the side which ran first."""
    side = side_and_repeat.rpartition(".")[0]
    benchmark.group = _group(request, without=side_and_repeat)
    comparison = request.config.stash[_RESULTS].comparisons.setdefault(benchmark.group, PeerTimings())

    def time_and_check(
        ours: Call,
        peers: Mapping[str, Call],
        *,
        tolerance: float | None = 1e-9,
        key: Callable[[Any], Any] = np.asarray,
        rounds: int | None = None,
    ) -> None:
        """Run this test's side.

        Args:
            tolerance: How far two answers may differ, relative to their norm. None if the peer is only a lower
                bound on the time, and has no answer.
            key: Turns what a call returns into the numbers to compare. It is not timed.
            rounds: For a long call: time exactly this many, with no calibration.
        """
        call = ours if side == OURS else peers[side]
        comparison.unfinished += 1
        answer = _time(benchmark, call, rounds, warm_up=True)
        if tolerance is not None:
            comparison.check(side, key(answer), tolerance)
        if benchmark.enabled:
            comparison.seconds.setdefault(side, []).append(benchmark.stats["median"])
        comparison.unfinished -= 1

    return time_and_check


@pytest.fixture
def growth(benchmark: Any, request: pytest.FixtureRequest, scale: int) -> Callable[..., Any]:
    """Time a call at one `scale` of its input. `peak_bytes` makes the call once more, and so warms it up."""
    benchmark.group = _group(request, without=f"{scale}x")
    growths = request.config.stash[_RESULTS].growths

    def measure(call: Call, peak_bytes: Call, *, time_factor: int = 10, memory_factor: int = 10, rounds: int) -> Any:
        """The factors say how much the algorithm's time and memory grow on ten times the size."""
        if benchmark.disabled:
            return benchmark(call)
        entry = growths.setdefault(benchmark.group, Growth(time_factor, memory_factor))
        entry.peak_bytes[scale] = benchmark.extra_info["peak_bytes"] = peak_bytes()
        answer = _time(benchmark, call, rounds, warm_up=False)
        entry.seconds[scale] = benchmark.stats["median"]
        return answer

    return measure


@pytest.fixture
def show(benchmark: Any, request: pytest.FixtureRequest) -> Callable[[Callable[[float], str]], None]:
    """Print a benchmark that has no peer in the summary, with a remark that is made from its median seconds."""

    def add(remark: Callable[[float], str]) -> None:
        if benchmark.enabled:
            benchmark.extra_info["remark"] = remark(benchmark.stats["median"])
            request.config.stash[_RESULTS].remarks[_group(request)] = benchmark.extra_info["remark"]

    return add


@pytest.fixture(scope="session")
def saved_runs(tmp_path_factory: pytest.TempPathFactory) -> SavedRuns:
    return SavedRuns(tmp_path_factory.mktemp("runs"))


def _group(request: pytest.FixtureRequest, without: str = "") -> str:
    """The test's name less its last parameter: `test_solve.py::test_dense[37x3-ours.1]` gives `solve: dense 37x3`."""
    function, _, parameters = request.node.name.removesuffix("]").partition("[")
    parameters = parameters.removesuffix(without).removesuffix("-")
    return f"{request.path.stem.removeprefix('test_')}: {function.removeprefix('test_')} {parameters}".strip()


def _time(benchmark: Any, call: Call, rounds: int | None, warm_up: bool) -> Any:
    # A first call may import or compile, or wait for memory that a virtual machine has returned to its host.
    if warm_up and benchmark.enabled:
        call()
    # The idle threads of the library that ran before would spin on, and slow this one.
    wait_until_threads_sleep()
    return benchmark(call) if rounds is None else benchmark.pedantic(call, rounds=rounds)
