"""How a linear model fits real data, in the data's own units."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..looks import BLUE, INK, VERMILION
from ..wording import MINUS
from . import scales
from .drawing import Drawing
from .fonts import fitted
from .legend import Key
from .plot import NEUTRAL, Plot

_DATA, _MODEL = NEUTRAL._replace(colour=BLUE, size=4), NEUTRAL._replace(colour=VERMILION)
_LONGEST_NAME, _ROW = 260, 12.5


def predicted_against_actual(title: str, target: str, actual: Sequence[float], predicted: Sequence[float]) -> Drawing:
    both = [*actual, *predicted]
    x, y = (scales.linear(f"{kind} {fitted(target, _LONGEST_NAME)}", both, most=6) for kind in ("actual", "predicted"))
    plot = Plot(title, x, y)
    _scatter(plot, actual, predicted)
    plot.guide("perfect prediction", [x.low, x.high], [x.low, x.high], (5, 2))
    return plot.finish()


def residuals(title: str, target: str, actual: Sequence[float], predicted: Sequence[float]) -> Drawing:
    errors = np.subtract(actual, predicted).tolist()
    x = scales.linear(f"predicted {fitted(target, _LONGEST_NAME)}", predicted, most=6)
    plot = Plot(title, x, scales.linear(f"actual {MINUS} predicted", [0, *errors]))
    _scatter(plot, predicted, errors)
    plot.guide("perfect prediction", [x.low, x.high], 0, (5, 2))
    return plot.finish()


def fitted_line(
    title: str, feature: str, target: str, x: Sequence[float], actual: Sequence[float], predicted: Sequence[float]
) -> Drawing:
    # Years read badly with a thousands separator.
    write = "{:g}".format if min(x) >= 1000 and max(x) < 10_000 else scales.plain
    plot = Plot(
        title,
        scales.linear(fitted(feature, _LONGEST_NAME), x, write, 7),
        scales.linear(fitted(target, _LONGEST_NAME), [*actual, *predicted]),
    )
    _scatter(plot, x, actual)
    ends = [np.argmin(x), np.argmax(x)]
    plot.curve(_MODEL, np.take(x, ends), np.take(predicted, ends), width=1.4)
    plot.explain(Key("data", _DATA, marker=True))
    plot.explain(Key("least-squares line", _MODEL, 1.4))
    return plot.finish()


def correlations(title: str, target: str, by_feature: Mapping[str, float]) -> Drawing:
    ordered = dict(sorted(by_feature.items(), key=lambda item: -item[1]))
    x = scales.linear(f"correlation with {fitted(target, _LONGEST_NAME)}", [0, *ordered.values()])
    notes = [f"{value:.2f}".replace("-", MINUS) for value in ordered.values()]
    height = _ROW * max(len(ordered), 3)
    plot = Plot(title, x, scales.categories(ordered), height=height, least_width=130, side_notes=notes)
    for row, value in enumerate(ordered.values()):
        plot.curve(_DATA if value > 0 else _MODEL, [0, value], row, width=0.7 * _ROW)
    plot.curve(NEUTRAL._replace(colour=INK), 0, [plot.y.low, plot.y.high], width=0.7)
    return plot.finish()


def _scatter(plot: Plot, x: Sequence[float], y: Sequence[float]) -> None:
    size, opacity = (4, 1.0) if len(x) <= 60 else (3, 0.45)
    plot.marks(_DATA._replace(size=size), x, y, opacity=opacity)
