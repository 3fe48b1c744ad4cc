"""Turn the cases of a paired run into a comparison, by the same checks as two runs get."""

from collections.abc import Sequence
from dataclasses import replace

from lsqbench.common.git import Commit
from lsqbench.common.text import shortened

from ..comparison.assembly import JudgedPair, comparison_of
from ..comparison.cases import ComparedCase
from ..comparison.findings import Finding, InconclusiveReason, Measure
from ..comparison.result import ComparisonData, Tolerances
from ..model.rows import CaseRow
from ..model.status import FAULTS
from .cases import PairedCase
from .decision import MARGIN, LogRatio, Rule, TimeChange

_TIME_FINDINGS = {
    TimeChange.SLOWER: [Finding("slower", regressed=True, column="seconds", measure=Measure.TIME)],
    TimeChange.FASTER: [Finding("faster", measure=Measure.TIME)],
    TimeChange.UNCHANGED: [],
    TimeChange.UNSURE: [Finding("time not judged", doubt=InconclusiveReason.FEW_PAIRS)],
}
_LONGEST_NOTE = 300
_METHOD = (
    "Ratios come from pairs of new processes that took turns. Their intervals allow for the number of cases. A case "
    "passes once a narrower bound, for it alone, rules out {:g}% more time."
)


def judge_paired(
    cases: Sequence[PairedCase], commits: tuple[Commit, Commit], tolerances: Tolerances, rule: Rule
) -> ComparisonData:
    # There is no run in which to look these up.
    faults = [f"The baseline fails: {case.old.message}" for case in cases if case.old.status in FAULTS]
    notes = [shortened(fault, _LONGEST_NOTE) for fault in dict.fromkeys(faults)]
    comparison = comparison_of([_judged(case, rule) for case in cases], tolerances, notes)
    messages = {
        "old_message": [case.old.message for case in cases],
        "new_message": [case.new.message for case in cases],
    }
    return replace(
        comparison,
        table=comparison.table.assign(**messages),
        old_commits=commits[:1],
        new_commits=commits[1:],
        legend=_METHOD.format(100 * (rule.tolerance + MARGIN)),
        command="gate",
    )


def _judged(case: PairedCase, rule: Rule) -> JudgedPair:
    old, new = _compared(case, case.old), _compared(case, case.new)
    if not case.log_ratios:
        return JudgedPair(old, new)
    ratio = LogRatio.of(case.log_ratios)
    return JudgedPair(old, new, _TIME_FINDINGS[rule.decide(ratio)], rule.interval(ratio))


def _compared(case: PairedCase, row: CaseRow) -> ComparedCase:
    return ComparedCase(row, None, row.problem, (), case.sure_digits, case.reference_rank, None)
