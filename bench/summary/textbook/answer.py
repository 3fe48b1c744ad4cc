"""The types that each claim's module fills in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lsqbench.reports.document import Block, Chart

from ..problem_groups import ProblemGroup
from ..report_data import ReportData


@dataclass(frozen=True)
class Answer:
    """What a run shows about one claim.

    Attributes:
        outcome: Completes "The claim is": "true", "false", "true only when...", "not settled" or "not tested".
        statement: What is true, in a clause that can be read without the claim.
        evidence: The measured figures behind it.
        chart: Shows it.
        explanation: Why it is so.
        details: The tables and charts for a reader who wants to check.
    """

    outcome: str
    statement: str
    evidence: str
    chart: Chart | None = None
    explanation: Sequence[Block] = ()
    details: Sequence[Block] = ()


@dataclass(frozen=True)
class Claim:
    """A claim that is often taught, and how to test it.

    Attributes:
        topic: Its name in the page's navigation.
        source: Where it is made.
        study_group: The `group` of the study's problems that test it.
        methods: The solvers, at any tolerance, that must have been timed and judged on a problem for it to count.
        test: Works out the answer from those problems.
    """

    topic: str
    text: str
    source: str
    study_group: str
    methods: tuple[str, ...]
    test: Callable[[ReportData, list[ProblemGroup]], Answer]
