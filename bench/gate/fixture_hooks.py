"""Mend what pytest-benchmark shows and saves, for the tests that use our fixture."""

import json
from collections import defaultdict
from collections.abc import Container
from typing import Any

import pytest

from lsqbench.reports import wording

from .. import machine
from . import untimed_json

_SAVING = ("benchmark_json", "benchmark_save", "benchmark_autosave")


class Ledger:
    """A plugin that is registered when the fixture is first used."""

    def __init__(self, config: pytest.Config) -> None:
        if hasattr(config, "workerinput") and any(map(config.getoption, _SAVING)):
            pytest.fail("pytest-benchmark times nothing under xdist, so there is nothing to save. Pass -n 0.", False)
        self._benchmarks: dict[str, Any] = {}
        self._is_saved = False

    def enter(self, test: str, benchmark: Any) -> None:
        self._benchmarks[test] = benchmark

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """pytest-benchmark saves a test that failed just as one that passed."""
        if report.nodeid not in self._benchmarks or (report.passed and report.when != "call"):
            return
        info = self._benchmarks[report.nodeid].extra_info
        info["outcome"] = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
        if isinstance(report.longrepr, tuple):
            info.update(status="skipped", message=report.longrepr[2].removeprefix("Skipped: "))
        elif not report.passed and info.get("status", "ok") == "ok":
            crash = getattr(report.longrepr, "reprcrash", None)
            cause = (crash.message if crash else report.longreprtext).partition("\n")[0]
            info.update(status="failed" if "status" in info else "error", message=cause.removeprefix("Failed: "))

    @pytest.hookimpl(tryfirst=True)
    def pytest_benchmark_group_stats(self, benchmarks: list[dict[str, Any]], group_by: str) -> None:
        """The table has no place for `extra_info`, so the digits go beside the name. The JSON is written by now."""
        groups = defaultdict(list)
        for row in benchmarks:
            # Rows with a path come from an earlier run, but carry this run's `extra_info`.
            if row["fullname"] in self._benchmarks and "digits" in row["extra_info"] and not row["path"]:
                groups[row["group"]].append(row)
        # Where names make the groups, changing them would part a test from its saved twin.
        for field in {"name", "fullname"} - set(group_by.split(",")):
            for rows in groups.values():
                width = max(len(row[field]) for row in rows)
                for row in rows:
                    row[field] = f"{row[field]:{width}}  {_label(row['extra_info'])}"

    def pytest_benchmark_update_machine_info(self, machine_info: dict[str, Any]) -> None:
        machine_info["lsqbench"] = machine.describe()

    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        saved = {entry["fullname"]: entry for entry in output_json["benchmarks"]}
        output_json[untimed_json.UNTIMED] = self._entries(self._benchmarks.keys() - saved.keys())
        for test, benchmark in self._benchmarks.items():
            if test in saved and benchmark.params:
                saved[test]["params"] = {name: _plain(value) for name, value in benchmark.params.items()}
        self._is_saved = True

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        if not self._is_saved:
            untimed_json.save(config, self._entries(self._benchmarks))

    def _entries(self, tests: Container[str]) -> list[dict[str, Any]]:
        return [
            untimed_json.entry(test, benchmark.name, benchmark.extra_info)
            for test, benchmark in self._benchmarks.items()
            if test in tests
        ]


def _label(info: dict[str, Any]) -> str:
    status = "" if info["status"] == "ok" else f" {info['status']}"
    failed = " failed" if info.get("outcome") == "failed" != info["status"] else ""
    return f"{wording.digits(info['digits']):>4} digits{status}{failed}"


def _plain(value: Any) -> Any:
    """pytest-benchmark would write an object as UNSERIALIZABLE with its address, and NaN as invalid JSON."""
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return getattr(value, "__name__", None) or wording.shortened(repr(value), 200)
    return value
