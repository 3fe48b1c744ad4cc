"""Every feature through every door, worst gap first: `python bench/speed/width.py [DOOR[.PART]]...`.

A door is a module in `doors/`. Its `PARTS` are functions that take a scratch folder and yield a `Gap` or a `Growth` for
each case. The inputs have odd shapes and forms, unlike those of the built-in studies.
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from gaps import Gap, Growth

DOORS = sorted(file.stem for file in Path(__file__).with_name("doors").glob("*.py"))


def measure(choice: str) -> Iterator[Gap | Growth]:
    door, _, wanted = choice.partition(".")
    if door not in DOORS:
        sys.exit(f"There is no door '{door}'. Choose from {', '.join(DOORS)}.")
    parts = {part.__name__: part for part in import_module(f"doors.{door}").PARTS}
    if wanted and wanted not in parts:
        sys.exit(f"The door '{door}' has no part '{wanted}'. Choose from {', '.join(parts)}.")
    for name in [wanted] if wanted else parts:
        print(f"{door}.{name}", file=sys.stderr, flush=True)
        with TemporaryDirectory() as scratch:
            yield from parts[name](Path(scratch))


def print_gaps(gaps: list[Gap]) -> None:
    print("\n| their time / ours | door | case | ours, ms | rival or limit | remark |\n|--:|---|---|--:|---|---|")
    for gap in sorted(gaps, key=lambda gap: gap.lead):
        print(f"| {gap.lead:.2f} | {gap.door} | {gap.case} | {1e3 * gap.ours:,.3f} | {gap.rival} | {gap.remark} |")


def print_growths(growths: list[Growth]) -> None:
    print("\n| door | ten times | time grows | may | peak memory, MB | may grow |\n|---|---|--:|--:|---|--:|")
    for growth in sorted(growths, key=lambda growth: growth.time_needed * growth.seconds[0] / growth.seconds[1]):
        time = f"{growth.seconds[1] / growth.seconds[0]:.1f}x | {growth.time_needed:g}x"
        memory = " to ".join(f"{peak / 1e6:,.1f}" for peak in growth.peak_bytes)
        print(f"| {growth.door} | {growth.case} | {time} | {memory} | {growth.memory_needed:g}x |")


if __name__ == "__main__":
    results: list[Gap | Growth] = []
    try:
        for choice in sys.argv[1:] or DOORS:
            results.extend(measure(choice))
    finally:
        # A failure or Ctrl-C must not cost the minutes that were already measured.
        if gaps := [result for result in results if isinstance(result, Gap)]:
            print_gaps(gaps)
        if growths := [result for result in results if isinstance(result, Growth)]:
            print_growths(growths)
