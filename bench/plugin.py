"""The pytest plugin. Every pytest run on the machine loads this file, so all else is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .gate.fixture import SolverBenchmark
    from .gate.fixture_hooks import Ledger


@pytest.fixture
def lsq_benchmark(benchmark: Any, request: pytest.FixtureRequest, _lsq_ledger: Ledger) -> SolverBenchmark:
    """Warm up, time and judge a least-squares solver: `lsq_benchmark(solver, data, digits=8, **settings)`."""
    from .gate.fixture import SolverBenchmark

    _lsq_ledger.enter(request.node.nodeid, benchmark)
    return SolverBenchmark(benchmark, request.path.parent)


@pytest.fixture(scope="session")
def _lsq_ledger(pytestconfig: pytest.Config) -> Ledger:
    from .gate.fixture_hooks import Ledger

    ledger = Ledger(pytestconfig)
    pytestconfig.pluginmanager.register(ledger)
    return ledger


def pytest_collection_finish(session: pytest.Session) -> None:
    """pytest-benchmark leaves an old JSON file in place if nothing gets timed, and that file would pass `compare`."""
    if session.config.getoption("benchmark_json", None):
        from .gate.untimed_json import save_as_unfinished

        save_as_unfinished(session)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_benchmark_compare_machine_info(compared_benchmark: dict[str, Any]) -> None:
    # --benchmark-compare looks before any test has run, and would take our addition for another machine.
    compared_benchmark["machine_info"].pop("lsqbench", None)
