"""A comparison as people read it: in a terminal, or as Markdown in a pull request."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from lsqbench.reports import wording
from lsqbench.reports.document import Bullets, Document, Number, Paragraph, Section, Table
from lsqbench.reports.markdown import markdown
from lsqbench.reports.terminal import lines_of

from ..comparison import Comparison

_RATIO = "new / old [interval]"
_LONGEST_FINDING = 160


def as_markdown(comparison: Comparison) -> str:
    headline = _headline(comparison)
    return markdown(Document("lsqbench compare", wording.strong(headline), _sections(comparison)))


def as_text(comparison: Comparison) -> str:
    """In the opposite order to Markdown, because the end is what stays on the screen."""
    parts = ["\n".join([section.title, *lines_of(section.blocks)]) for section in reversed(_sections(comparison))]
    return "\n\n".join([*parts, _headline(comparison)])


def _headline(comparison: Comparison) -> str:
    cases = wording.counted(len(comparison.table), "case")
    if not comparison.regressed:
        unjudged = (comparison.table["ratio_low"] == 0).sum()
        return f"No regression in {cases}" + (f", but the time of {unjudged} could not be judged." if unjudged else ".")
    count, solvers = comparison.table["regressed"].sum(), comparison.solvers["regressed"].sum()
    places = [
        f"{count} of {cases}" if count else "",
        f"{wording.counted(solvers, 'solver')} overall" if solvers else "",
    ]
    return f"Regression in {wording.listed(filter(None, places))}."


def _sections(comparison: Comparison) -> list[Section]:
    table, solvers, tolerances = comparison.table, comparison.solvers, comparison.tolerances
    sweeps_threads = table["threads"].nunique() > 1
    regressions = [
        f"{wording.code(row.solver)} takes {_ratio(row).text} times as long over all its cases"
        for row in _rows(solvers[solvers["regressed"].astype(bool)])
    ] + [
        f"{wording.code(row.solver)} on {_problem(row, sweeps_threads)}: {_finding(row)}"
        for row in _rows(table[table["regressed"]])
    ]
    legend = Paragraph(
        "Ratios allow for the machine's drift, and their intervals for the number of cases. "
        f"Tolerated: {tolerances.time:.0%} more time, {wording.counted(tolerances.digits, 'digit')} fewer, "
        f"{tolerances.memory:.0%} more memory."
    )
    by_solver: list[list[str | Number]] = [
        [wording.code(row.solver), _ratio(row), _flagged(row)] for row in _rows(solvers)
    ]
    by_case = [_case(row, sweeps_threads) for row in _rows(table)]
    headers = ["problem", "solver", "old time", "new time", _RATIO, "digits", "memory", "status", "finding"]
    sections = [
        (regressions, Section("Regressions", [Bullets(regressions)])),
        (comparison.notes, Section("Notes", [Bullets([wording.printable(note) for note in comparison.notes])])),
        (by_solver, Section("Solvers", [Table(["solver", _RATIO, "finding"], by_solver)])),
        (by_case, Section("Cases", [Table(headers, by_case), legend])),
    ]
    return [section for content, section in sections if content]


def _rows(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples())


def _case(row: Any, sweeps_threads: bool) -> list[str | Number]:
    return [
        _problem(row, sweeps_threads),
        wording.code(row.solver),
        Number(wording.seconds(row.old_seconds), row.old_seconds),
        Number(wording.seconds(row.new_seconds), row.new_seconds),
        _ratio(row),
        Number(_change(row.old_digits, row.new_digits, wording.digits), row.new_digits),
        Number(_change(row.old_peak_bytes, row.new_peak_bytes, wording.size), row.new_peak_bytes),
        _change(row.old_status, row.new_status, wording.printable),
        _flagged(row),
    ]


def _problem(row: Any, sweeps_threads: bool) -> str:
    return wording.code(row.problem) + (f", {wording.counted(row.threads, 'thread')}" if sweeps_threads else "")


def _ratio(row: Any) -> Number:
    if math.isnan(row.ratio):
        return Number(wording.MISSING, math.nan)
    return Number(f"{row.ratio:.2f} [{row.ratio_low:.2f}, {row.ratio_high:.2f}]", row.ratio)


def _change(old: Any, new: Any, write: Callable[[Any], str]) -> str:
    return " -> ".join(dict.fromkeys([write(old), write(new)]))


def _finding(row: Any) -> str:
    return wording.shortened(wording.printable(row.finding), _LONGEST_FINDING)


def _flagged(row: Any) -> str:
    return f"{wording.strong('REGRESSION')} {_finding(row)}" if row.regressed else _finding(row)
