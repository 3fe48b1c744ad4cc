"""The line of Python that calls a winner."""

from typing import Any

from lsqbench.solvers.catalogue import SOLVERS
from lsqbench.solvers.labels import parse_label

from ..verdict import Verdict
from .contests import Contest
from .findings import Findings


def call_of(findings: Findings, contest: Contest, verdict: Verdict) -> list[str]:
    """`lsqbench.solve` on the very matrix that was timed. An iterative solver stops where it had the digits."""
    winner = verdict.ranking[0]
    label, _ = findings.run.study.get("overlaid", {}).get(winner.solver, (winner.solver, None))
    if findings.cases[contest][winner.solver]["own"] is True:
        return [f"# The winner is your own solver: {label}"]
    name, settings = parse_label(label) if label.partition("[")[0] in SOLVERS else (label, {})
    if name not in SOLVERS:
        return [f"# The winner is the built-in solver that you labelled {label}"]
    loading, arrays = _loading(contest)
    if winner.to_digits:
        trace = findings.traces(contest)
        reached = trace[(trace["solver"] == winner.solver) & (trace["digits"] >= verdict.digits)]
        settings |= {"max_iter": int(reached["iteration"].iloc[0]), "tol": 0}
    return [*loading, f"solution = lsqbench.solve({arrays}, {_keywords({'solver': name, **settings})})"]


def _loading(contest: Contest) -> tuple[list[str], str]:
    source, settings = contest.facts.get("source"), contest.facts.get("settings")
    if not (isinstance(source, str) and source):
        return [], "X, y"
    arguments = filter(None, [repr(source), _keywords(settings if isinstance(settings, dict) else {})])
    return [f"problem = lsqbench.load({', '.join(arguments)})"], "problem.X, problem.y"


def _keywords(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in settings.items())
