"""What was done to each column, in a few lines."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..split import Split
from ..units import Kind, Units
from ..wording import counted, listed
from .labels import Labels
from .values import Numbers


def describe(
    columns: Sequence[Numbers | Labels], target: Numbers, units: Units, split: Split, scaled: bool, sparse: bool
) -> Iterator[str]:
    yield f"Target: {_remarked(target)}{'' if target.kind is Kind.NUMBER else f' ({target.kind.lower()})'}."
    numbers = [column for column in columns if isinstance(column, Numbers)]
    for kind in Kind:
        if names := [_remarked(column) for column in numbers if column.kind is kind]:
            yield f"{kind}: {listed(names)}."

    labels = [(own, feature) for own, feature in zip(columns, units.features, strict=True) if isinstance(own, Labels)]
    if labels:
        yield f"{Kind.LABEL}: {listed([f'{feature.name} ({len(feature.levels):,})' for _, feature in labels])}."
    if merged := [column.name for column, _ in labels if column.merged]:
        yield f"Labels that differ only in letter case were merged in: {listed(merged)}."
    unseen = [
        f"{column.name} ({count:,})"
        for column, feature in labels
        if (count := np.count_nonzero(np.bincount(column.codes[split.order])) - len(feature.levels))
    ]
    if unseen:
        yield f"Labels that only the test rows have, and that get no coefficient: {listed(unseen)}."

    gaps = {column.name: np.count_nonzero(np.isnan(column.values)) for column in numbers}
    if filled := [f"{name} ({count:,})" for name, count in gaps.items() if count]:
        yield f"Gaps filled with the training rows' median: {listed(filled)}."

    scaling = "not scaled" if not scaled else "standardised" if units.intercept else "scaled but not centred"
    matrix = f"{counted(len(units.columns) + units.intercept, 'column')}{', sparse' if sparse else ''}"
    yield f"{split}; {matrix}, {'with' if units.intercept else 'without'} an intercept; X and y {scaling}."


def _remarked(column: Numbers) -> str:
    return f"{column.name} ({column.remark})" if column.remark else column.name
