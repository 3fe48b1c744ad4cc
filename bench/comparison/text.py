"""A comparison as people read it: in a terminal, or as Markdown in a pull request."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from lsqbench.common.git import Commit
from lsqbench.common.text import counted, listed, printable, shortened
from lsqbench.reports import wording
from lsqbench.reports.document import Bullets, Document, Number, Paragraph, Section, Table, Value
from lsqbench.reports.markdown import markdown
from lsqbench.reports.terminal import lines_of
from lsqbench.reports.wording import code

from ..model.status import FAULTS
from .findings import Finding, joined
from .result import ComparisonData

_RATIO = "new / old [interval]"
_LONGEST_FINDING = 300
_LONGEST_SUBJECT = 100
_FORMATS: dict[str, Callable[[Any], str]] = {"seconds": wording.seconds, "peak_bytes": wording.size}


def as_markdown(comparison: ComparisonData) -> str:
    headline = _headline(comparison)
    return markdown(Document(f"lsqbench {comparison.command}", wording.strong(headline), _sections(comparison)))


def as_text(comparison: ComparisonData) -> str:
    """In the opposite order to Markdown, because the end is what stays on the screen."""
    parts = ["\n".join([section.title, *lines_of(section.blocks)]) for section in reversed(_sections(comparison))]
    return "\n\n".join([*parts, _headline(comparison)])


def _headline(comparison: ComparisonData) -> str:
    cases = counted(len(comparison.table), "case")
    if comparison.passed:
        faults = comparison.table["new_status"].isin(FAULTS).sum()
        if faults:
            return f"No regression in {cases}, of which {faults} failed in both runs."
        return f"No regression in {cases}."
    if comparison.inconclusive:
        return f"Inconclusive: {comparison.table['doubts'].astype(bool).sum()} of {cases} could not be judged."
    places = []
    if count := comparison.table["regressed"].sum():
        places.append(f"{count} of {cases}")
    if solvers := comparison.solvers["regressed"].sum():
        places.append(f"{counted(solvers, 'solver')} overall")
    return f"Regression in {listed(places)}."


def _sections(comparison: ComparisonData) -> list[Section]:
    cases, solvers, tolerances = _rows(comparison.table), _rows(comparison.solvers), comparison.tolerances
    naming = _naming(comparison)
    regressions = [
        f"{code(row.solver)} over all its cases: {_ratio(row).text} times as long" for row in solvers if row.regressed
    ]
    for row, findings in zip(cases, comparison.findings, strict=True):
        if row.regressed:
            regressions.append(f"{' on '.join(name(row) for name in naming.values())}: {_explained(row, findings)}")
    doubts = [f"{counted(count, 'case')}: {doubt}" for doubt, count in comparison.doubts.items()]
    legend = Paragraph(
        f"{comparison.legend} Tolerated: {100 * tolerances.time:g}% more time, "
        f"{counted(tolerances.digits, 'digit')} fewer, {100 * tolerances.memory:g}% more memory."
    )
    by_solver: list[list[Value]] = [[code(row.solver), _ratio(row), _flagged(row, row.finding)] for row in solvers]
    by_case: list[list[Value]] = []
    for row, findings in zip(cases, comparison.findings, strict=True):
        # Without a solver's message, which would widen the whole table.
        summary = joined(finding.summary for finding in findings)
        by_case.append([*(name(row) for name in naming.values()), *_measures(row), _flagged(row, summary)])
    headers = [*naming, "old time", "new time", _RATIO, "digits", "memory", "status", "finding"]
    sides = {"Baseline": comparison.old_commits, "New": comparison.new_commits}
    commits = [f"{side}: {_commit(commit)}" for side, of_side in sides.items() for commit in of_side]
    sections = [
        (regressions, Section("Regressions", [Bullets(regressions)])),
        (doubts, Section("Not judged", [Bullets(doubts)])),
        (commits, Section("Commits", [Bullets(commits)])),
        (comparison.notes, Section("Notes", [Bullets([printable(note) for note in comparison.notes])])),
        (by_solver, Section("Solvers", [Table(["solver", _RATIO, "finding"], by_solver)])),
        (by_case, Section("Cases", [Table(headers, by_case), legend])),
    ]
    return [section for content, section in sections if content]


def _commit(commit: Commit) -> str:
    """The subject is set as code, or a `#12` or an `@name` in it would become a link in a pull request."""
    parts = [printable(commit.short)]
    if commit.subject:
        parts.append(code(shortened(commit.subject, _LONGEST_SUBJECT)))
    if commit.is_dirty:
        parts.append("(with uncommitted changes)")
    return " ".join(parts)


def _rows(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples())


def _naming(comparison: ComparisonData) -> dict[str, Callable[[Any], str]]:
    """The headings of the columns that name a case, and how each is written."""
    if comparison.from_pytest:
        return {"test": lambda row: code(row.test)}
    naming = {"solver": lambda row: code(row.solver), "problem": lambda row: code(row.problem)}
    if comparison.table["threads"].nunique() > 1:
        naming["threads"] = lambda row: counted(row.threads, "thread")
    return naming


def _measures(row: Any) -> list[Value]:
    return [
        Number(wording.seconds(row.old_seconds), row.old_seconds),
        Number(wording.seconds(row.new_seconds), row.new_seconds),
        _ratio(row),
        Number(_change(row, "digits", wording.digits), row.new_digits),
        Number(_change(row, "peak_bytes", wording.size), row.new_peak_bytes),
        _change(row, "status", printable),
    ]


def _ratio(row: Any) -> Number:
    if math.isnan(row.ratio):
        return Number(wording.MISSING, math.nan)
    return Number(f"{row.ratio:.2f} [{row.ratio_low:.2f}, {row.ratio_high:.2f}]", row.ratio)


def _change(row: Any, measure: str, write: Callable[[Any], str]) -> str:
    """`old -> new`, or one value where they read the same or the baseline lacks it."""
    old, new = (getattr(row, f"{side}_{measure}") for side in ("old", "new"))
    if pd.isna(old):
        return "" if pd.isna(new) else write(new)
    return " -> ".join(dict.fromkeys([write(old), wording.MISSING if pd.isna(new) else write(new)]))


def _explained(row: Any, findings: list[Finding]) -> str:
    """A case's findings in full, with the figures behind them."""
    texts = []
    for finding in findings:
        if finding.column:
            texts.append(f"{finding.text} ({_change(row, finding.column, _FORMATS[finding.column])})")
        else:
            texts.append(finding.text)
    return shortened(printable(joined(texts)), _LONGEST_FINDING)


def _flagged(row: Any, finding: str) -> str:
    text = printable(finding)
    return f"{wording.strong('REGRESSION')} {text}" if row.regressed else text
