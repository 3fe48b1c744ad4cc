"""`lsqbench compare`. It exits with 1 on a regression, and with 3 if it cannot tell."""

import argparse
from typing import TYPE_CHECKING, Any

from . import FAILED, NOT_JUDGED

if TYPE_CHECKING:
    from ..api.compare import Comparison


def share(text: str) -> float:
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


_TOLERANCES = {
    "time": (share, "SHARE", "by how much a case may slow down, as 0.05 or 5%% (default: {})"),
    "digits": (float, "N", "how many digits a case may lose (default: 1)"),
    "memory": (share, "SHARE", "by how much its peak memory may grow (default: 0.2)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help="a run's folder or a pytest-benchmark JSON file")
    parser.add_argument("new", metavar="NEW", help="another of the same kind")
    add_comparison_options(parser, "0.2")


def add_comparison_options(parser: argparse.ArgumentParser, default_time_tolerance: str) -> None:
    parser.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    for name, (parse, metavar, summary) in _TOLERANCES.items():
        text = summary.format(default_time_tolerance)
        parser.add_argument(f"--{name}-tolerance", type=parse, default=argparse.SUPPRESS, metavar=metavar, help=text)


def given_tolerances(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(args).items() if name.endswith("_tolerance")}


def main(args: argparse.Namespace) -> int:
    from ..api.compare import compare

    comparison = compare(args.baseline, args.new, **given_tolerances(args))
    print(comparison.markdown().rstrip() if args.markdown else comparison)
    return exit_status(comparison)


def exit_status(comparison: "Comparison") -> int:
    if comparison.inconclusive:
        return NOT_JUDGED
    return FAILED if comparison.regressed else 0
