"""What a history found, in words."""

from collections.abc import Iterator
from typing import Any

from lsqbench.common.git import Commit
from lsqbench.common.text import counted, printable, shortened
from lsqbench.reports import wording
from lsqbench.reports.document import Block, Bullets, Document, Paragraph, Section
from lsqbench.reports.terminal import lines_of
from lsqbench.reports.wording import code

from ..comparison.findings import Measure
from ..revisions.changes import HistoryData
from ..store.benchmark_json import UNGROUPED

_LONGEST_MESSAGE = 300
_NOT_PAIRED = (
    "These results were measured at different times, so only large changes of time show, and a change is not confirmed "
    f"by a paired run. {code('lsqbench history FIRST..LAST')} does that."
)
_BISECTED = "A change that was undone again between two measured commits does not show. --every-commit finds those too."


def history_summary(history: HistoryData) -> Document:
    return Document("lsqbench history", wording.strong(headline(history)), finding_sections(history))


def terminal_text(history: HistoryData) -> str:
    """The headline comes last, because the end is what stays on the screen."""
    parts = ["\n".join([section.title, *lines_of(section.blocks)]) for section in reversed(finding_sections(history))]
    return "\n\n".join([*parts, headline(history)])


def headline(history: HistoryData) -> str:
    changed = history.changes["commit"].nunique()
    found = f"Changes at {counted(changed, 'commit')}" if changed else "No change at any one commit"
    if len(history.creep):
        found += f", and a gradual loss in {counted(len(history.creep.drop_duplicates(['problem', 'solver'])), 'case')}"
    doubt = " Some comparisons could not be judged." if history.doubts else ""
    failed = len(_failed_rows(history))
    measured = f"Measured {history.table['commit'].nunique() - failed} of {counted(len(history.commits), 'commit')}"
    if failed:
        measured += f", and {failed} did not build or import"
    return f"{found}. {measured}.{doubt}"


def finding_sections(history: HistoryData) -> list[Section]:
    commits = {commit.id: commit for commit in history.commits}
    changes: list[Block] = []
    for _, group in history.changes.groupby(["commit", "baseline"], sort=False):
        rows: list[Any] = list(group.itertuples())
        changes += [Paragraph(_place(rows[0], commits)), Bullets([f"{_case(row)}: {_change(row)}" for row in rows])]
    creep = [f"{_case(row)}: {_creep(row)}" for row in history.creep.itertuples()]
    failures = [_failure(row, commits) for row in _failed_rows(history)]
    notes = [] if history.is_paired else [_NOT_PAIRED]
    if history.table["commit"].nunique() < len(history.commits):
        notes.append(_BISECTED)
    notes += _ends_left_out(history)
    lists = {"Gradual losses": creep, "Commits that did not build or import": failures, "Not judged": history.doubts}
    sections = [Section("Changes", changes)] if changes else []
    return sections + [Section(title, [Bullets(items)]) for title, items in (lists | {"Notes": notes}).items() if items]


def _failed_rows(history: HistoryData) -> list[Any]:
    return list(history.table[history.table["solver"].isna()].itertuples())


def _ends_left_out(history: HistoryData) -> Iterator[str]:
    failed = {row.position for row in _failed_rows(history)}
    measured = set(history.table["position"]) - failed
    if 0 in failed:
        yield f"No commit before {_named(history.commits[min(measured)])} was measured."
    if len(history.commits) - 1 in failed:
        yield f"No commit after {_named(history.commits[max(measured)])} was measured."


def _named(commit: Commit) -> str:
    return " ".join(filter(None, [code(printable(commit.short)), commit.subject and code(printable(commit.subject))]))


def _place(change: Any, commits: dict[str, Commit]) -> str:
    commit = _named(commits[change.commit])
    if not change.commits_between:
        return f"At {commit}:"
    if change.commits_between == 1:
        return f"At {commit}, or at the commit before it, for which there is no result:"
    between = counted(change.commits_between, "commit")
    return f"At {commit}, or at one of the {between} before it, for which there is no result:"


def _failure(row: Any, commits: dict[str, Commit]) -> str:
    return f"{_named(commits[row.commit])}: {_message(row.message)}"


def _message(text: str) -> str:
    return wording.message(shortened(printable(text), _LONGEST_MESSAGE))


def _case(row: Any) -> str:
    threads = f" with {row.threads} threads" if row.threads > 1 else ""
    problem = "" if row.problem == UNGROUPED else f" on {code(printable(row.problem))}"
    return f"{code(printable(row.solver))}{problem}{threads}"


def _change(row: Any) -> str:
    match row.measure:
        case Measure.TIME:
            ratio = f"{row.ratio:.2f} times as long [{row.ratio_low:.2f}, {row.ratio_high:.2f}]"
            return f"{'slower' if row.is_worse else 'faster'}, {ratio}"
        case Measure.DIGITS:
            direction = "fewer" if row.is_worse else "more"
            return f"{direction} digits, {wording.digits(row.old)} -> {wording.digits(row.new)}"
        case Measure.MEMORY:
            return f"{'more' if row.is_worse else 'less'} memory, {wording.size(row.old)} -> {wording.size(row.new)}"
    return f"status {row.old} -> {row.new}" + (f": {_message(row.message)}" if row.message else "")


def _creep(row: Any) -> str:
    if row.measure == Measure.DIGITS:
        return f"{row.total:.1f} digits fewer from end to end, of which no one commit explains {row.unexplained:.1f}"
    amount = "as long" if row.measure == Measure.TIME else "the memory"
    return f"{row.total:.2f} times {amount} from end to end; no one commit explains a factor of {row.unexplained:.2f}"
