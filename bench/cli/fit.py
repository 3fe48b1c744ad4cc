"""Fit a linear model to a dataset or to your own table."""

from __future__ import annotations

import json
import sys
import warnings
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqbench.datasets import registry
from lsqbench.datasets.ambiguity import AmbiguousInputError
from lsqbench.datasets.settings import PREDICTION_SETTINGS, Settings
from lsqbench.solvers import SolverWarning, Status
from lsqbench.solvers.registry import DEFAULT_SOLVER

from ..system.startup import without_gc
from . import FAILED
from .data_options import add_data_options, data_settings
from .fit_predictions import NewRows, ambiguity_message, destination, values_or_file

if TYPE_CHECKING:
    from lsqbench.datasets.predict.model import Predictions

    from ..api.fit_result import Fit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="NAME|FILE", help="a dataset from `lsqbench list`, a table, a matrix or FILE.py:GENERATOR"
    )
    parser.add_argument(
        "--solver", default=DEFAULT_SOLVER, metavar="NAME", help="a name or FILE.py:FUNCTION (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="picks the rows held out (default: 42)")
    parser.add_argument(
        "--predict",
        action="extend",
        nargs="+",
        metavar="COLUMN=VALUE|FILE",
        help="predict the target for these values, or for each row of a file",
    )
    parser.add_argument(
        "--predictions", type=Path, metavar="FILE", help="where a file's go (default: NAME-predictions.csv beside it)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the charts of the fit and any predictions there")
    add_data_options(parser, for_run=False)


def main(args: Namespace) -> int:
    settings = data_settings(args)
    if args.seed is not None:
        settings["seed"] = args.seed
    values, new_rows = values_or_file(args.predict or [])
    if args.predictions and not new_rows:
        raise ValueError("--predictions names the file for the predictions of a table. Pass --predict FILE too.")
    written = None
    if new_rows:
        written = destination(args, new_rows.path)
        new_rows = new_rows._replace(settings=_take_settings_of_new_rows(args.data, settings) | new_rows.settings)
    if args.out:
        from ..store.folders import require_free_for_report

        require_free_for_report(args.out)
    # What a user's solver or generator prints must not end up in the JSON.
    with without_gc(), warnings.catch_warnings(), redirect_stdout(sys.stderr if args.json else sys.stdout):
        from ..api.fit import fit
        from ..api.fit_solvers import SolverError

        warnings.simplefilter("ignore", SolverWarning)  # printed below, without a line of our source
        try:
            result = fit(args.data, solver=args.solver, predict=values, cost_curve=bool(args.out), **settings)
        except SolverError as error:
            print(f"The fit failed: {error}", file=sys.stderr)
            return FAILED
    failure = _failure_message(result)
    predictions = None
    if new_rows and written and not failure:
        predictions = _predict_and_write(result, new_rows, args.predict, written)
    if args.json:
        _print_json(result, failure, predictions, written)
    else:
        _print_text(result, failure, predictions, written)
    if args.out:
        print(f"Charts: {_write_page(result, failure, args.out)}", file=sys.stderr if args.json else sys.stdout)
    return FAILED if failure else 0


def _take_settings_of_new_rows(data: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Take out the options for reading a table that the training data has no use for."""
    name = data.partition("[")[0]
    accepted: Settings = {}
    if registry.is_named(name):
        accepted = registry.settings_of(name)
    elif Path(data).expanduser().is_file():
        accepted = registry.settings_of(data)
    return {key: settings.pop(key) for key in PREDICTION_SETTINGS if key in settings and key not in accepted}


def _predict_and_write(fit: Fit, rows: NewRows, words: list[str], path: Path) -> Predictions:
    from lsqbench.datasets.predict.writing import write_predictions

    try:
        predictions = fit.predict_rows(rows.path, rows.settings)
    except AmbiguousInputError as error:
        raise ValueError(ambiguity_message(error, words)) from None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_predictions(predictions, fit.target, path)
    except OSError as error:
        cause = error.strerror or error
        raise OSError(f"{path} cannot be written: {cause}. Name another file with --predictions.") from error
    return predictions


def _failure_message(fit: Fit) -> str:
    """How the solver failed, or nothing if it did not."""
    if fit.solution.status is Status.OK:
        return ""
    return (
        f"The fit failed: {fit.solver} ended with the status {fit.solution.status}. {fit.solution.message} "
        "The figures below show where it stopped. Do not use them as a model."
    )


def _print_json(fit: Fit, failure: str, predictions: Predictions | None, written: Path | None) -> None:
    from ..api.fit_result import non_finite_as_none

    if failure:
        print(failure, file=sys.stderr)
    document = fit.as_json()
    document = {"status": document["status"], "message": document["message"], **document}
    if predictions:
        document["notes"] += [*predictions.notes, *predictions.warnings]
        document["predictions_file"] = str(written)
        document["predictions"] = list(map(non_finite_as_none, predictions.values.tolist()))
    print(json.dumps(document, indent=2))


def _print_text(fit: Fit, failure: str, predictions: Predictions | None, written: Path | None) -> None:
    from lsqbench.common.text import counted

    from .fit_text import fit_lines

    assert fit.problem is not None
    print("\n".join(fit_lines(fit, fit.problem.name, failure)))
    if predictions:
        print(f"\nPredicted {fit.target} for {counted(len(predictions.values), 'row')}: {written}")
        for note in predictions.notes:
            print(f"  {note}")


def _write_page(fit: Fit, failure: str, folder: Path) -> Path:
    from lsqbench.reports.folder import write

    from ..summary.fit_document import fit_document
    from .fit_text import describe_call

    assert fit.problem is not None
    problem = replace(fit.problem, notes=fit.notes)
    return write(fit_document(problem, fit.solution, describe_call(fit), fit.cost_curve, failure), folder, {})
