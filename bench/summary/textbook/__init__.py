"""The measured answers of the textbook study: a file a claim, each reading one group of the study's problems."""

from dataclasses import dataclass

from lsqbench.reports.document import Block
from lsqbench.reports.wording import code, listed, strong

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
        contests = [contest for contest in findings.contests if _bears_on(findings, contest, claim.GROUP, claim.NEEDS)]
        lacking = f"Not measured: this run lacks {listed(map(code, claim.NEEDS))} on the problems for it."
        finding, evidence = claim.answer(findings, contests) if contests else (lacking, [])
        found.append(Answer(claim.HEADING, claim.CLAIM, finding, evidence))
    return found if any(answer.evidence for answer in found) else []


def _bears_on(findings: Findings, contest: Contest, group: str, solvers: tuple[str, ...]) -> bool:
    cases = findings.cases[contest]
    judged = all(
        solver in cases and cases[solver]["digits"] >= 0 and cases[solver]["seconds"] > 0 for solver in solvers
    )
    return judged and group in contest.listed("groups") and contest.threads == findings.contests[-1].threads
