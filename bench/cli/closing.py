"""What `lsqbench run` prints at the end."""

import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsqbench.reports import wording

from ..record import NOT_REACHED
from ..reporting import verdict_lines
from ..results import FAULTS, Run
from ..store.schema import FILE_NAME
from ..verdict import Verdict

_MOST_ROWS = 40
_MOST_CASES_IN_FULL = 24
_MOST_FAULTS = 12
_MOST_SKIPS = 4


def print_closing(run: Run, has_report: bool) -> None:
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)
    for line in _readings(run):
        console.print(_printable(line), soft_wrap=True)
    verdicts = run.verdicts()
    if len(run.table) <= _MOST_CASES_IN_FULL:
        for verdict in verdicts:
            console.print(_cases(run, verdict), "")
    else:
        console.print(_winners(run, verdicts[:_MOST_ROWS]), "")
        if len(verdicts) > _MOST_ROWS:
            console.print(f"... and {len(verdicts) - _MOST_ROWS:,} more problems.\n")
    assert run.folder is not None
    result = run.folder / ("index.html" if has_report else FILE_NAME)
    shown = result.relative_to(Path.cwd()) if result.is_relative_to(Path.cwd()) else result
    for style, lines in (
        ("bold", verdict_lines(run)),
        ("red", _at_most(_MOST_FAULTS, _faults(run))),
        ("", _at_most(_MOST_SKIPS, _skips(run))),
        ("yellow", run.notes),
        ("", [f"{'Report' if has_report else 'Record'}: {shown}"]),
    ):
        for line in lines:
            console.print(_printable(line), style=style, soft_wrap=True)


def _readings(run: Run) -> Iterator[str]:
    """What was read from the user's data and what was done to it, once for each source."""
    for dataset, problems in run.problems[run.problems["own"]].groupby("dataset", sort=False):
        if notes := problems["notes"].iloc[-1]:
            yield from [str(dataset), *(f"  {note}" for note in notes), ""]


def _cases(run: Run, verdict: Verdict) -> Table:
    """Every solver of one problem, the ranked ones first."""
    table = _table(_title(run, verdict), "solver", "status", ">time", ">99% interval", ">digits", ">memory", "verdict")
    rows = run.table[(run.table["problem"] == verdict.problem) & (run.table["threads"] == verdict.threads)]
    places = {standing.solver: place for place, standing in enumerate(verdict.ranking)}
    case: Any
    for case in sorted(rows.itertuples(), key=lambda case: places.get(str(case.solver), math.inf)):
        cells = ["", "", "", ""]
        if case.seconds > 0:
            interval = (
                f"±{case.seconds_high / case.seconds - 1:.0%}" if case.seconds_high < 2 * case.seconds else "wide"
            )
            memory = wording.size(case.peak_bytes) if case.peak_bytes >= 0 else ""
            cells = [wording.seconds(case.seconds), interval, wording.digits(case.digits), memory]
        place = _place(verdict, places[case.solver]) if case.solver in places else ""
        table.add_row(_printable(case.solver), case.status, *cells, place)
    return table


def _place(verdict: Verdict, place: int) -> str:
    standing = verdict.ranking[place]
    words = "fastest" if place == 0 else "ties" if standing.tied else f"{_factor(standing.ratio.value)} slower"
    if standing.to_digits:
        return f"{words}: {wording.seconds(standing.seconds)} to {verdict.digits:g} digits"
    return words


def _winners(run: Run, verdicts: list[Verdict]) -> Table:
    title = f"Fastest with {verdicts[0].digits:g} correct digits"
    table = _table(title, "problem", "fastest", ">time", "next", "faster, not right")
    for verdict in verdicts:
        if not verdict.ranking:
            table.add_row(_title(run, verdict), "none", "", "", _printable(verdict.note))
            continue
        tied = [f"{standing.solver}{'*' * standing.to_digits}" for standing in verdict.ranking if standing.tied]
        behind = verdict.runner_up
        following = f"{behind.solver}{'*' * behind.to_digits} {_factor(behind.ratio.value)}" if behind else ""
        cells = (
            " = ".join(tied),
            wording.seconds(verdict.ranking[0].seconds),
            following,
            ", ".join(verdict.fast_but_wrong),
        )
        table.add_row(_title(run, verdict), *map(_printable, cells))
        if any(standing.to_digits for standing in verdict.ranking if standing.tied or standing is behind):
            table.caption = "* by its time to reach those digits"
    return table


def _faults(run: Run) -> Iterator[str]:
    """Whatever gave no answer, and whatever the user would want to mend in a solver of their own."""
    table = run.table[run.table["status"] != "skipped"]
    of_note = table["status"].isin(FAULTS) | (table["own"] & (table["message"] != ""))
    for (solver, status), cases in table[of_note].groupby(["solver", "status"], sort=False):
        yield f"{solver}: {status} on {_some(cases['problem'])}: {cases['message'].iloc[0]}"


def _skips(run: Run) -> Iterator[str]:
    table = run.table[(run.table["status"] == "skipped") & ~run.table["message"].isin([*run.notes, NOT_REACHED])]
    for reason, cases in table.groupby("message", sort=False):
        yield f"Skipped {_some(cases['solver'])} on {_some(cases['problem'])}: {reason}"


def _some(names: Iterable[str]) -> str:
    first, *others = dict.fromkeys(names)
    return f"{first} and {len(others)} more" if others else first


def _at_most(count: int, lines: Iterable[str]) -> list[str]:
    every = list(lines)
    return every if len(every) <= count + 1 else [*every[:count], f"... and {len(every) - count} more."]


def _table(title: str, *headers: str) -> Table:
    table = Table(box=None, title=Text(title, "bold"), header_style="underline", pad_edge=False)
    table.title_justify = table.caption_justify = "left"
    for header in headers:
        numeric = header.startswith(">")
        table.add_column(header.lstrip(">"), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    return table


def _title(run: Run, verdict: Verdict) -> str:
    sweeps_threads = len(run.study["threads"]) > 1
    threads = f", {verdict.threads} thread{'s' * (verdict.threads > 1)}" if sweeps_threads else ""
    return _printable(f"{verdict.problem}{threads}")


def _factor(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x" if ratio < 10 else f"{ratio:,.0f}x"


def _printable(text: str) -> str:
    """A solver's message may hold terminal control codes."""
    return "".join(character if character.isprintable() else " " for character in text)
