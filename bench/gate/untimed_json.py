"""Write the file of `--benchmark-json` where pytest-benchmark does not: when no test gets as far as being timed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

# The key of the tests that have no times. pytest-benchmark could not read them among its own.
UNTIMED = "lsqbench_untimed"
_UNFINISHED = {"status": "error", "message": "pytest ended without a result for it. See pytest's output."}


def entry(test: str, name: str, facts: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "fullname": test, "extra_info": facts}


def save_as_unfinished(session: pytest.Session) -> None:
    """Save every benchmark as failed before any has run, so that not even a crash leaves an old result."""
    tests = [(item.nodeid, item.name) for item in session.items if "benchmark" in getattr(item, "fixturenames", ())]
    if session.testsfailed:
        tests.append(("collecting the tests", "collecting the tests"))
    if tests:
        save(session.config, [entry(test, name, _UNFINISHED) for test, name in tests])


def save(config: pytest.Config, entries: list[dict[str, Any]]) -> None:
    benchmarks: Any = config.pluginmanager.get_plugin("pytest-benchmark")
    if benchmarks.json and not (benchmarks.disabled or benchmarks.skip or config.getoption("collectonly")):
        path = Path(benchmarks.json)
        # Without its folder, pytest-benchmark would run every test and then crash.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"benchmarks": [], UNTIMED: entries}, indent=4, default=str), encoding="utf-8")
