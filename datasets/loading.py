"""The one way in."""

from importlib import import_module
from typing import Any

from . import catalogue
from .problem import Problem


def load(source: Any, /, **settings: Any) -> Problem:
    """Make the problem that `source` stands for."""
    if isinstance(source, Problem):
        return source
    if isinstance(source, tuple | list):
        from .matrices import from_arrays

        return from_arrays(*source)
    if not catalogue.is_named(source):
        raise ValueError(f"'{source}' is neither a file nor a dataset. Datasets: {', '.join(catalogue.DATASETS)}.")
    module, function = catalogue.DATASETS[source].maker.split(":")
    problem: Problem = getattr(import_module(f".{module}", __package__), function)(
        **catalogue.complete(source, settings)
    )
    return problem
