"""The Python that calls a winner."""

from typing import Any

from lsqbench.solvers.catalogue import SOLVERS
from lsqbench.solvers.labels import format_label, parse_label

from ..verdict import Verdict
from .contests import Contest
from .findings import Findings, Verdicts

_MOST_CALLS = 3


def calls(findings: Findings, verdicts: Verdicts) -> list[str]:
    """Lines that solve the largest of each of the user's own problems with its winner."""
    own = [contest for contest, verdict in verdicts.items() if verdict.winner and contest.facts.get("own") is True]
    largest = {contest.family: contest for contest in sorted(own, key=lambda contest: contest.cells)}
    lines = []
    for contest in list(largest.values())[-_MOST_CALLS:]:
        if call := _call(findings, contest, verdicts[contest]):
            lines += [f"# {contest.title}"] * (len(verdicts) > 1) + call
    return lines and ["import lsqbench", *lines]


def _call(findings: Findings, contest: Contest, verdict: Verdict) -> list[str]:
    """Nothing for the user's own solver, nor for a label that is no solver's name."""
    winner = verdict.ranking[0]
    case = findings.cases[contest][winner.solver]
    label, _ = findings.run.study.get("overlaid", {}).get(winner.solver, (winner.solver, None))
    name, settings = parse_label(label) if label.partition("[")[0] in SOLVERS else (label, {})
    if case["own"] is True or name not in SOLVERS:
        return []
    return _solving(findings, contest, name, settings)


def _solving(findings: Findings, contest: Contest, name: str, settings: dict[str, Any]) -> list[str]:
    """A table is fitted, which gives coefficients in its own units; a matrix is solved as it is."""
    source, reading = contest.facts.get("source"), contest.facts.get("settings")
    from_file, reading = isinstance(source, str) and source, reading if isinstance(reading, dict) else {}
    if contest.problem in findings.run.fits:
        arguments = _arguments(
            repr(source) if from_file else "table", reading | {"solver": format_label(name, settings)}
        )
        return [f"coefficients = lsqbench.fit({arguments}).coefficients"]
    loading = [f"problem = lsqbench.load({_arguments(repr(source), reading)})"] if from_file else []
    arguments = _arguments("problem.X, problem.y" if from_file else "X, y", {"solver": name, **settings})
    return [*loading, f"solution = lsqbench.solve({arguments})"]


def _arguments(positional: str, keywords: dict[str, Any]) -> str:
    return ", ".join([positional, *(f"{key}={value!r}" for key, value in keywords.items())])
