"""The verdict in sentences. They put `verdict.decide`'s rankings into words, and decide nothing themselves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from statistics import geometric_mean

from lsqbench.reports import wording
from lsqbench.reports.document import Bullets, Listing, Paragraph
from lsqbench.reports.wording import code, counted, factor, listed, printable, span, strong

from ..results import FAULTS
from ..verdict import Standing, Verdict
from .calls import call_of
from .contests import AXES, Contest, Sweep, extent
from .findings import Findings, Verdicts

BASELINE = "lstsq"
_MOST_WINNERS, _MOST_NAMED = 4, 3


def verdict_blocks(findings: Findings, digits: float) -> list[Paragraph | Bullets | Listing]:
    """The first screen of the report at one digit threshold."""
    verdicts = findings.verdicts(digits)
    if not verdicts:
        return [Paragraph("No case has finished yet.", prominent=True)]
    condition = f" with {digits:g} correct digit{'s' * (digits != 1)}" if findings.judged else ""
    unrun = [contest for contest in verdicts if not _entered(findings, contest)]
    held = {contest: verdict for contest, verdict in verdicts.items() if contest not in unrun} or verdicts
    if len(held) == 1:
        headline, details = _one_contest(*next(iter(held.items())), condition), []
    else:
        headline, details = _overall(held, condition), list(_by_region(findings, verdicts))
    details += filter(
        None,
        [_against_baseline(findings, held), _fast_but_wrong(findings, held), _failures(findings), _absences(findings)],
    )
    if len(held) < len(verdicts):
        details.append(f"{strong('No solver was run')} on {_region(unrun, findings.contests)}.")
    if findings.unjudged:
        details.append(f"Accuracy was not judged on {counted(len(findings.unjudged), 'problem')}: time alone decides.")
    blocks: list[Paragraph | Bullets | Listing] = [Paragraph(headline, prominent=True)]
    if details:
        blocks.append(Bullets(details))
    own = [contest for contest, verdict in verdicts.items() if verdict.winner and contest.facts.get("own") is True]
    largest = {contest.family: contest for contest in sorted(own, key=lambda contest: contest.cells)}
    calls = []
    for contest in list(largest.values())[-_MOST_NAMED:]:
        calls += [f"# {contest.title}"] * (len(verdicts) > 1) + call_of(findings, contest, verdicts[contest])
    if calls:
        blocks.append(Listing(calls, "python"))
    return blocks


def _one_contest(contest: Contest, verdict: Verdict, condition: str) -> str:
    if not verdict.ranking:
        return f"No winner on {contest.title}: {printable(verdict.note)}."
    winner, runner_up = verdict.ranking[0], verdict.runner_up
    time = wording.seconds(winner.seconds) + (" to reach them" if winner.to_digits else "")
    rank = "fastest" if len(verdict.ranking) > 1 else "only"
    sentence = f"Use {code(winner.solver)} on {contest.title}: it is the {rank} solver{condition}, in {time}"
    if runner_up:
        sentence += f", {factor(runner_up.ratio.value)} as fast as {code(runner_up.solver)}"
    return sentence + (f". It ties with {listed(map(code, verdict.ties))}." if verdict.ties else ".")


def _overall(verdicts: Verdicts, condition: str) -> str:
    total = len(verdicts)
    standings: dict[str, list[Standing]] = defaultdict(list)
    for verdict in verdicts.values():
        for standing in verdict.ranking:
            standings[standing.solver].append(standing)
    if not standings:
        return f"There is no winner{condition} on any of the {total} problems."

    def share(count: int) -> str:
        every = "both" if total == 2 else f"all {total}"
        return f"{every if count == total else f'{count} of {total}'} problems"

    def merit(solver: str) -> tuple[float, float]:
        return len(standings[solver]), -geometric_mean(standing.ratio.value for standing in standings[solver])

    wins, safest = _wins(verdicts.values()), max(standings, key=merit)
    fastest = "the fastest" + (", alone or tied," if any(verdict.ties for verdict in verdicts.values()) else "")
    if wins[safest] == sum(bool(verdict.ranking) for verdict in verdicts.values()):
        qualified = fastest.replace("fastest", f"fastest{condition}")
        return f"Use {code(safest)}: it is {qualified} on {share(wins[safest])}."
    worst = factor(max(1.0, *(standing.ratio.value for standing in standings[safest])))
    right = f"is right on {share(len(standings[safest]))} and " if condition else ""
    winners = listed((f"{code(solver)} on {count}" for solver, count in wins.most_common()), 5)
    return (
        f"For one solver throughout{condition.replace(' with', ', with', 1)}, use {code(safest)}: it {right}takes at "
        f"most {worst} the best time. {fastest.capitalize()} {'is' if len(wins) == 1 else 'are'} {winners}."
    )


def _by_region(findings: Findings, verdicts: Verdicts) -> Iterator[str]:
    """A sentence for the longest sweep along each axis, then one for each winner among the contests left."""
    longest = {sweep.axis: sweep for sweep in reversed(findings.sweeps)}
    for sweep in (longest[axis] for axis in AXES if axis in longest):
        yield f"{strong('By ' + AXES[sweep.axis])} ({sweep.title}): {'; '.join(_stretches(sweep, verdicts))}."

    swept = {contest for sweep in longest.values() for contest in sweep.contests}
    left = [contest for contest in verdicts if contest not in swept and _entered(findings, contest)]
    undecided = [contest for contest in left if not verdicts[contest].ranking]
    decided = [contest for contest in left if verdicts[contest].ranking]
    for _ in range(_MOST_WINNERS):
        if decided:
            solver = _most_often_fastest([verdicts[contest] for contest in decided])
            won = [contest for contest in decided if solver in _fastest(verdicts[contest])]
            decided = [contest for contest in decided if solver not in _fastest(verdicts[contest])]
            margin = _margin(solver, [verdicts[contest] for contest in won])
            yield f"On {_region(won, findings.contests)}: {code(solver)} ({margin})."
    if decided:
        yield f"Other solvers win on {counted(len(decided), 'more problem')}: see the ranking."
    if undecided:
        reason = _why([verdicts[contest] for contest in undecided])
        yield f"On {_region(undecided, findings.contests)}: no winner ({reason})."


def _stretches(sweep: Sweep, verdicts: Verdicts) -> Iterator[str]:
    """Cut a sweep into as few stretches as there can be, each with a solver that is fastest or tied all along it."""
    start, fastest = 0, [_fastest(verdicts[contest]) or [""] for contest in sweep.contests]
    while start < len(fastest):
        end = start + max(_streak(solver, fastest[start:]) for solver in fastest[start])
        where, here = (
            extent(sweep.axis, sweep.values[start:end]),
            [verdicts[each] for each in sweep.contests[start:end]],
        )
        if here[0].ranking:
            solver = _most_often_fastest(here)
            yield f"{code(solver)} at {where} ({_margin(solver, here)})"
        else:
            yield f"no winner at {where} ({_why(here)})"
        start = end


def _most_often_fastest(verdicts: Sequence[Verdict]) -> str:
    """Ties count; of solvers that are equal in that, the one that most often has the best time."""
    fastest, outright = _wins(verdicts), Counter(verdict.winner for verdict in verdicts)
    return max(fastest, key=lambda solver: (fastest[solver], outright[solver]))


def _streak(solver: str, fastest: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda solvers: solver in solvers, fastest)))


def _margin(solver: str, verdicts: Sequence[Verdict]) -> str:
    """By how much a solver leads, and who ties with it, on contests where it is fastest or tied."""
    own = [next(standing for standing in verdict.ranking if standing.solver == solver) for verdict in verdicts]
    # Ratios are to the winner's time, which may be that of a solver tied with this one.
    behind = [
        (rival.solver, rival.ratio.value / standing.ratio.value)
        for verdict, standing in zip(verdicts, own, strict=True)
        if (rival := verdict.runner_up)
    ]
    ties = Counter(other for verdict in verdicts for other in _fastest(verdict) if other != solver)
    parts = []
    if ties:
        often = "" if min(ties.values()) == len(verdicts) else "at times "
        parts.append(f"{often}tied with {listed((code(other) for other, _ in ties.most_common()), 3)}")
    if behind:
        rivals, leads = zip(*behind, strict=True)
        name = code(rivals[0]) if len(set(rivals)) == 1 else "the next"
        parts.append(f"{'otherwise ' * any(map(ties.get, rivals))}{span(leads, factor)} as fast as {name}")
    if unrivalled := sum(len(verdict.ranking) == 1 for verdict in verdicts):
        parts.append(f"{'at times ' * (unrivalled < len(verdicts))}the only one that qualifies")
    if any(standing.to_digits for standing in own):
        parts.append("if stopped at those digits")
    return ", ".join(parts)


def _why(undecided: Sequence[Verdict]) -> str:
    return f"{'on the first, ' * (len(undecided) > 1)}{printable(undecided[0].note)}"


def _region(contests: Sequence[Contest], everything: Sequence[Contest]) -> str:
    """Name each family of problems; where only a part of one is meant, give its extent."""
    described = []
    families = dict.fromkeys(contest.family for contest in contests)
    for family in families:
        meant, whole = ([contest for contest in among if contest.family == family] for among in (contests, everything))
        varied = [axis for axis in AXES if len({contest.place.get(axis) for contest in whole}) > 1]
        extents = ", ".join(extent(axis, [contest.place.get(axis, math.nan) for contest in meant]) for axis in varied)
        if len(meant) == len(whole):
            described.append(family)
        elif len(meant) == 1:
            described.append(f"{family} ({extents})" if extents else meant[0].title)
        elif len(families) > _MOST_NAMED:
            described.append(f"{len(meant)} of {family}")
        else:
            described.append(f"{len(meant)} problems of {family} ({extents})")
    return listed(described, 5)


def _against_baseline(findings: Findings, verdicts: Verdicts) -> str:
    ratios = [
        max(1.0, standing.ratio.value)
        for contest, verdict in verdicts.items()
        for standing in verdict.ranking
        if standing.solver == BASELINE and findings.cases[contest][BASELINE]["own"] is not True
    ]
    if not ratios or all(BASELINE in _fastest(verdict) for verdict in verdicts.values()):
        return ""
    name = f"NumPy's {code(BASELINE)}"
    if len(verdicts) == 1:
        runner_up = next(iter(verdicts.values())).runner_up
        return "" if runner_up and runner_up.solver == BASELINE else f"{name} takes {factor(ratios[0])} as long."
    return f"{name} is right on {counted(len(ratios), 'problem')}, where it takes {span(ratios, factor)} the best time."


def _fast_but_wrong(findings: Findings, verdicts: Verdicts) -> str:
    digits: dict[str, list[float]] = defaultdict(list)
    for contest, verdict in verdicts.items():
        for solver in verdict.fast_but_wrong:
            digits[solver].append(max(0.0, findings.cases[contest][solver]["digits"]))
    culprits = []
    for solver, kept in sorted(digits.items(), key=lambda item: -len(item[1])):
        where = f" on {counted(len(kept), 'problem')}" if len(verdicts) > 1 else ""
        statuses = {findings.cases[c][solver]["status"] for c, v in verdicts.items() if solver in v.fast_but_wrong}
        status = f", {statuses.pop()}" if len(statuses) == 1 and "ok" not in statuses else ""
        culprits.append(f"{code(solver)}{where} ({span(kept, wording.digits)} digits{status})")
    return f"{strong('Fast but wrong:')} {listed(culprits, 5)}." if culprits else ""


def _failures(findings: Findings) -> str:
    faults: dict[str, Counter[str]] = defaultdict(Counter)
    for cases in findings.cases.values():
        for solver, case in cases.items():
            if case["status"] in FAULTS:
                faults[solver][case["status"]] += 1
    failed = []
    for solver, statuses in faults.items():
        where = f" on {counted(statuses.total(), 'problem')}" if len(findings.contests) > 1 else ""
        failed.append(f"{code(solver)}{where} ({', '.join(statuses)})")
    return f"{strong('Failed:')} {listed(failed, 5)}." if faults else ""


def _absences(findings: Findings) -> str:
    """A win counts for less where rivals did not take part."""
    entered = filter(None, (_entered(findings, contest) for contest in findings.cases))
    absences = Counter(solver for present in entered for solver in findings.solvers if solver not in present)
    if not absences:
        return ""
    where = f" on {span(absences.values(), wording.whole)} of the problems" if len(findings.contests) > 1 else ""
    return f"{strong('Not run')}{where}: {listed(map(code, absences), 5)}."


def _entered(findings: Findings, contest: Contest) -> set[str]:
    return {solver for solver, case in findings.cases[contest].items() if case["status"] != "skipped"}


def _fastest(verdict: Verdict) -> list[str]:
    return [standing.solver for standing in verdict.ranking if standing.tied]


def _wins(verdicts: Iterable[Verdict]) -> Counter[str]:
    return Counter(solver for verdict in verdicts for solver in _fastest(verdict))
