"""The charts of real data, drawn from a portrait, and what a fit's page says if its solver failed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from lsqbench.reports import wording
from lsqbench.reports.charts import fits
from lsqbench.reports.document import Chart, Document, Paragraph, Section

from .figures import chart


def fit_charts(title: str, portrait: Mapping[str, Any], suffix: str = "") -> Iterator[Chart]:
    target, actual, predicted = portrait["target"], portrait["actual"], portrait["predicted"]
    kind = "test row" if portrait["held_out"] else "row"
    sample = f"{len(actual)} of the " if len(actual) < portrait["rows"] else "All "
    rows = f"{sample}{wording.counted(portrait['rows'], kind)}."
    if "feature" in portrait:
        arguments = title, portrait["feature"], target, portrait["x"], actual, predicted
        r = "".join(f" The correlation is {r:.4f}." for r in portrait["correlations"].values())
        yield chart(f"line{suffix}", "The fitted line", rows + r, fits.fitted_line, *arguments)
    points = title, target, actual, predicted
    yield chart(f"predicted{suffix}", "Predicted against actual", rows, fits.predicted_against_actual, *points)
    caption = f"{rows} A curve or a funnel is structure that a linear model misses."
    yield chart(f"residuals{suffix}", "Residuals", caption, fits.residuals, *points)
    if len(correlations := portrait["correlations"]) > 1:
        some = f", for the {len(correlations)} strongest of {portrait['features']:,} features"
        caption = f"Pearson's r over all rows{some if len(correlations) < portrait['features'] else ''}."
        yield chart(
            f"correlations{suffix}",
            "Correlations with the target",
            caption,
            fits.correlations,
            title,
            target,
            correlations,
        )


def as_failure(document: Document, failure: str) -> Document:
    """A fit's page, opening with how its solver failed."""
    opening = Section("What went wrong", [Paragraph(wording.printable(failure), prominent=True)])
    return replace(document, subtitle="The fit failed.", sections=[opening, *document.sections])
