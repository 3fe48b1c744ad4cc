"""A portrait is what the record keeps of how a solution fits real data, so that the charts can be drawn without it."""

import math
from typing import Any

import numpy as np

from lsqbench.datasets import Problem

_MOST_POINTS, _MOST_CORRELATIONS = 500, 15


def portrait(problem: Problem, coef: Any) -> dict[str, Any] | None:
    """Plain JSON values in the data's own units. None for a bare matrix, and where there is nothing finite to draw."""
    return None if problem.units is None else sketch_fit(problem, coef)


def sketch_fit(problem: Problem, coef: Any) -> dict[str, Any] | None:
    """As `portrait`, for a bare matrix too. Of several right-hand sides it shows the first."""
    held_out = problem.X_test is not None
    X, y = (problem.X_test, problem.y_test) if held_out else (problem.X, problem.y)
    assert X is not None
    rows = X.shape[0]
    sample = np.sort(np.random.default_rng(0).choice(rows, min(rows, _MOST_POINTS), replace=False))
    X = X[sample]
    actual, predicted = (np.reshape(values, (len(sample), -1))[:, 0] for values in (np.asarray(y)[sample], X @ coef))
    facts: dict[str, Any] = {"target": "y", "held_out": held_out, "rows": rows, "correlations": {}, "features": 0}
    if (units := problem.units) is not None:
        actual, predicted = units.targets(actual), units.targets(predicted)
        known = {name: float(r) for name, r in units.correlations.items() if math.isfinite(r)}
        strongest = sorted(known, key=lambda name: -abs(known[name]))[:_MOST_CORRELATIONS]
        facts |= {
            "target": units.target,
            "features": len(known),
            "correlations": {name: known[name] for name in strongest},
        }
        intercept, slopes = units.coefficients(coef)
        if len(slopes) == 1:
            ((feature, slope),) = slopes.items()
            facts |= {
                "feature": feature,
                "x": units.values(X, feature).tolist(),
                "intercept": intercept,
                "slope": slope,
            }
    if not np.isfinite([actual, predicted]).all():
        return None
    return facts | {"actual": actual.tolist(), "predicted": predicted.tolist()}
