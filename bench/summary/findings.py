"""A run with its verdicts worked out, from which the sentences, tables and charts are made."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import Any

import pandas as pd

from lsqbench.reports.looks import Look, look
from lsqbench.solvers.catalogue import SOLVERS

from ..results import Run
from ..verdict import Verdict
from .contests import Contest, Sweep, contests_of, sweeps_of

Case = Mapping[Any, Any]
Verdicts = Mapping[Contest, Verdict]

_MEASURES = [
    *("seconds", "seconds_low", "seconds_high", "first_call_seconds", "digits", "worst_digits", "backward_error"),
    *("peak_bytes", "iterations", "certified_digits", "test_cost", "test_r2"),
]


class Findings:
    """`digits` is the threshold at which the report opens, by default the study's."""

    def __init__(self, run: Run, digits: float | None = None) -> None:
        self.run = run
        self.digits = float(run.study.get("digits", 8) if digits is None else digits)
        self.contests = contests_of(run)
        self.solvers: list[str] = list(run.table["solver"].unique())
        self._table = run.table.astype(dict.fromkeys(_MEASURES, float))
        self._table["message"] = self._table["message"].fillna("")
        self.is_textbook = run.study.get("name") == "textbook"
        self._by_key = {(contest.problem, contest.threads): contest for contest in self.contests}
        self._verdicts: dict[float, Verdicts] = {}

        # A plain pytest benchmark has a time and no digits. Where nobody was judged, time alone decides.
        scored = self._table.groupby("problem")["digits"].transform("count") > 0
        unjudged = ~scored & (self._table["status"] == "ok")
        self.unjudged = set(self._table.loc[unjudged, "problem"])
        self.judged = bool(scored.any()) or not self.unjudged
        self._ranked = replace(run, table=self._table.assign(digits=self._table["digits"].mask(unjudged, math.inf)))

    @property
    def thresholds(self) -> list[float]:
        """Those that the reader of the page can choose from."""
        return sorted({self.digits, *map(float, range(1, 17) if self.judged else ())})

    def verdicts(self, digits: float | None = None) -> Verdicts:
        digits = self.digits if digits is None else digits
        if digits not in self._verdicts:
            verdicts = self._ranked.verdicts(digits)
            self._verdicts[digits] = {self._by_key[verdict.problem, verdict.threads]: verdict for verdict in verdicts}
        return self._verdicts[digits]

    def seconds_to(self, digits: float, contest: Contest, solver: str) -> float:
        """The time with which a solver competes for those digits; infinite if it does not reach them."""
        ranking = self.verdicts(digits)[contest].ranking
        return next((standing.seconds for standing in ranking if standing.solver == solver), math.inf)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        return sweeps_of(self.contests)

    @cached_property
    def cases(self) -> dict[Contest, dict[str, Case]]:
        """The rows of the run's table by contest and solver.

        Each also has its contest's `title`, its `slowdown` against the winner, and whether, at the report's digits, it
        is `ranked` and its answer is `right`. An iterative solver may be ranked for what it reaches past its tolerance.
        """
        cases: dict[Contest, dict[str, Case]] = {contest: {} for contest in self.contests}
        for case in self._table.to_dict("records"):
            contest = self._by_key[case["problem"], case["threads"]]
            ranking = self.verdicts()[contest].ranking
            standing = next((standing for standing in ranking if standing.solver == case["solver"]), None)
            whole_call = case["seconds"] / ranking[0].seconds if ranking else math.nan
            slowdown = max(1.0, standing.ratio.value) if standing else whole_call
            right = standing is not None and not case["digits"] < self.digits
            added = {"title": contest.title, "ranked": standing is not None, "right": right, "slowdown": slowdown}
            cases[contest][case["solver"]] = {**case, **added}
        return cases

    def measured(self, contest: Contest, measure: str) -> int:
        """How many of a contest's cases were timed and have that measure."""
        return sum(case["seconds"] > 0 and math.isfinite(case[measure]) for case in self.cases[contest].values())

    def frame(self, contests: Iterable[Contest]) -> pd.DataFrame:
        return pd.DataFrame([case for contest in contests for case in self.cases[contest].values()])

    def traces(self, contest: Contest) -> pd.DataFrame:
        traces = self.run.traces
        own = traces[(traces["problem"] == contest.problem) & (traces["threads"] == contest.threads)]
        return own.astype(dict.fromkeys(("iteration", "passes", "seconds", "digits", "excess_cost"), float))

    @cached_property
    def looks(self) -> dict[str, Look]:
        """A solver of the catalogue looks the same in every report. Others take the looks that this run leaves free."""
        origins = self.run.study.get("overlaid", {})
        names = {solver: origins.get(solver, (solver, None)) for solver in self.solvers}
        present = dict.fromkeys(name for name, _ in names.values())
        slots = {name: slot for slot, name in enumerate(SOLVERS) if name in present}
        for name in present:
            if name not in slots:
                # `gd[momentum=true]` looks like `gd` if that is absent.
                kin = [slot for slot, plain in enumerate(SOLVERS) if name.startswith(f"{plain}[")]
                slots[name] = next(slot for slot in chain(kin, count()) if slot not in slots.values())
        return {solver: look(slots[name], run) for solver, (name, run) in names.items()}
