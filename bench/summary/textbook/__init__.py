"""The measured answers of the textbook study: a file a claim, each reading one group of the study's problems."""

from dataclasses import dataclass

from lsqbench.reports.document import Block
from lsqbench.reports.wording import code, listed, message, strong

from ..contests import Contest
from ..findings import Findings
from . import closed_form, many_features, singular, stochastic


@dataclass(frozen=True)
class Answer:
    """`finding` is the short answer to the `claim`, and `evidence` what it rests on."""

    heading: str
    claim: str
    finding: str
    evidence: list[Block]

    @property
    def in_short(self) -> str:
        return f"{strong(f'“{self.claim}”')} {self.finding}"


def answers(findings: Findings) -> list[Answer]:
    """One for each claim; none for another study, or a run that has the evidence for none."""
    if not findings.is_textbook:
        return []
    found = []
    for claim in (closed_form, singular, many_features, stochastic):
        group = [contest for contest in findings.contests if claim.GROUP in contest.listed("groups")]
        contests = [contest for contest in group if _bears_on(findings, contest, claim.NEEDS)]
        finding, evidence = (
            claim.answer(findings, contests) if contests else (_why_not(findings, group, claim.NEEDS), [])
        )
        found.append(Answer(claim.HEADING, claim.CLAIM, finding, evidence))
    return found if any(answer.evidence for answer in found) else []


def _bears_on(findings: Findings, contest: Contest, solvers: tuple[str, ...]) -> bool:
    cases = findings.cases[contest]
    judged = all(
        solver in cases and cases[solver]["digits"] >= 0 and cases[solver]["seconds"] > 0 for solver in solvers
    )
    return judged and contest.threads == findings.contests[-1].threads


def _why_not(findings: Findings, group: list[Contest], solvers: tuple[str, ...]) -> str:
    cases = (case for contest in group for case in findings.cases[contest].values())
    reasons = (message(case["message"]) for case in cases if case["status"] == "skipped" and case["solver"] in solvers)
    lacking = f"this run lacks {listed(map(code, solvers))} on the problems for it."
    return f"Not measured: {next(reasons, lacking)}"
