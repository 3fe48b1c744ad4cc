"""How a linear model fits real data, in the data's own units."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ..looks import BLUE, INK, VERMILION
from . import scales
from .fonts import fitted
from .plot import Plot


def predicted_against_actual(title: str, target: str, actual: Sequence[float], predicted: Sequence[float]) -> Figure:
    both = [*actual, *predicted]
    x, y = (scales.linear(f"{kind} {fitted(target, 260)}", both, most=6) for kind in ("actual", "predicted"))
    plot = Plot(title, x, y)
    _scatter(plot, actual, predicted)
    plot.guide("perfect prediction", [x.low, x.high], [x.low, x.high], (5, 2))
    return plot.finish()


def residuals(title: str, target: str, actual: Sequence[float], predicted: Sequence[float]) -> Figure:
    errors = np.subtract(actual, predicted)
    x = scales.linear(f"predicted {fitted(target, 260)}", predicted, most=6)
    plot = Plot(title, x, scales.linear("actual \N{MINUS SIGN} predicted", [0, *errors]))
    _scatter(plot, predicted, list(errors))
    plot.guide("perfect prediction", [x.low, x.high], [0, 0], (5, 2))
    return plot.finish()


def fitted_line(
    title: str, feature: str, target: str, x: Sequence[float], actual: Sequence[float], predicted: Sequence[float]
) -> Figure:
    # Years read badly with a thousands separator.
    write = "{:g}".format if min(x) >= 1000 and max(x) < 10_000 else scales.plain
    plot = Plot(
        title,
        scales.linear(fitted(feature, 260), x, write, 7),
        scales.linear(fitted(target, 260), [*actual, *predicted]),
    )
    _scatter(plot, x, actual)
    ends = [np.argmin(x), np.argmax(x)]
    plot.axes.plot(np.take(x, ends), np.take(predicted, ends), color=VERMILION, linewidth=1.4)
    plot.explain("data", linestyle="", marker="o", markersize=4, color=BLUE)
    plot.explain("least-squares line", color=VERMILION, linewidth=1.4)
    return plot.finish()


def correlations(title: str, target: str, by_feature: Mapping[str, float]) -> Figure:
    ordered = dict(sorted(by_feature.items(), key=lambda item: -item[1]))
    values = list(ordered.values())
    x = scales.linear(f"correlation with {fitted(target, 260)}", [0, *values])
    plot = Plot(title, x, scales.categories(ordered), height=12.5 * max(len(values), 3))
    plot.axes.barh(range(len(values)), values, 0.7, color=[BLUE if value > 0 else VERMILION for value in values])
    plot.axes.axvline(0, color=INK, linewidth=0.7)
    plot.side_notes([f"{value:.2f}".replace("-", "\N{MINUS SIGN}") for value in values])
    plot.axes_width = 130
    return plot.finish()


def _scatter(plot: Plot, x: Sequence[float], y: Sequence[float]) -> None:
    size, opacity = (4.5, 1.0) if len(x) <= 60 else (3, 0.45)
    plot.axes.plot(x, y, "o", markersize=size, markeredgewidth=0, color=BLUE, alpha=opacity, zorder=1.7)
