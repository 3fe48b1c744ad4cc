"""Call a built-in solver as a problem asks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqbench.solvers.dispatch import bind, problem_settings

from ..plan.entrants import Entrant
from .messages import BadRequestError


def settings_on(entrant: Entrant, rcond: float | None) -> dict[str, Any]:
    """Its settings, with the problem's cut-off if it is a solver of ours that takes one and was given none."""
    return {**problem_settings(entrant.attribute, rcond), **entrant.settings}


def load(entrant: Entrant) -> Callable[..., Any]:
    """Bind it, and call it on a toy problem so that its imports and most of its compiling are done."""
    random = np.random.default_rng(0)
    try:
        call = bind(entrant.attribute, **entrant.settings)
        call(random.standard_normal((64, 4)), random.standard_normal(64))
    except (ValueError, TypeError) as error:
        if not entrant.settings:
            raise
        raise BadRequestError(f"{entrant.label}: {error}") from error
    return call
