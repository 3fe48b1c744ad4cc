"""Several runs as one, in which each solver appears once for each run."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from ..machine import differences
from ..results import Run

_LONGEST_TAG = 16


def overlay(runs: Sequence[Run], names: Sequence[str]) -> Run:
    """`cholesky` of the run called `before` becomes `cholesky @before`. Long or equal names give way to numbers."""
    usable = len(set(names)) == len(names) and all(0 < len(name) <= _LONGEST_TAG for name in names)
    tags = list(names) if usable else [str(number) for number in range(1, len(runs) + 1)]
    tagged = list(zip(tags, runs, strict=True))
    _require_same_problems(runs, names)

    def stacked(part: str) -> pd.DataFrame:
        frames = []
        for index, (tag, run) in enumerate(tagged):
            frame = getattr(run, part).assign(solver=lambda frame: frame["solver"].astype(str) + f" @{tag}")  # noqa: B023
            if part == "samples":
                # Rounds of different runs were not side by side, so they must not be paired.
                frame["process"] += index * 1_000_000
            frames.append(frame.assign(run=tag) if part == "table" else frame)
        return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)

    table = stacked("table")
    table["machine"] = table["machine"].astype(str) + " @" + table["run"]
    origins = {
        f"{solver} @{tag}": (solver, index)
        for index, (tag, run) in enumerate(tagged)
        for solver in run.table["solver"].unique()
    }
    solver_order = {solver: place for place, solver in reversed(list(enumerate(name for name, _ in origins.values())))}
    table = table.sort_values("solver", kind="stable", key=lambda solvers: solvers.map(lambda s: solver_order[origins[s][0]]))
    legend = "; ".join(f"@{tag} is {name}, {run.study.get('name', '')} of {run.started[:10]}" for name, (tag, run) in zip(names, tagged, strict=True))
    return Run(
        table=table.reset_index(drop=True),
        problems=pd.concat([run.problems for run in runs]).drop_duplicates("problem"),
        samples=stacked("samples"),
        traces=stacked("traces"),
        fits={problem: fit for run in runs for problem, fit in run.fits.items()},
        study={
            "name": f"{len(runs)} runs overlaid",
            "summary": f"{legend}.",
            "digits": runs[0].study.get("digits", 8),
            "overlaid": origins,
        },
        machines={f"{name} @{tag}": machine for tag, run in tagged for name, machine in run.machines.items()},
        command="\n".join(run.command for run in runs if run.command),
        notes=(
            "These runs were timed apart, so drift between them can look like a difference; lsqbench compare allows for it.",
            *_unlike_machines(tagged),
            *(f"@{tag}: {note}" for tag, run in tagged for note in run.notes),
        ),
    )


def _require_same_problems(runs: Sequence[Run], names: Sequence[str]) -> None:
    shapes: dict[str, tuple[str, Any]] = {}
    for name, run in zip(names, runs, strict=True):
        for problem, *shape in run.table[["problem", "rows", "cols"]].dropna().itertuples(index=False):
            first, known = shapes.setdefault(problem, (name, shape))
            if known != shape:
                raise ValueError(
                    f"'{problem}' has another shape in {name} than in {first}, so the data has changed and the times "
                    "cannot be ranked together. Draw these runs one by one."
                )


def _unlike_machines(tagged: Sequence[tuple[str, Run]]) -> list[str]:
    firsts = [(tag, next(iter(run.machines.values()))) for tag, run in tagged if run.machines]
    return [
        f"From @{old_tag} to @{new_tag} the machine or libraries changed: {'; '.join(changes)}."
        for (old_tag, old), (new_tag, new) in combinations(firsts, 2)
        if (changes := differences(old, new))
    ]
