"""What a user would write in place of `lsqbench fit`: `python table_rivals.py pandas|polars FILE [FORM]`."""

import sys
from collections.abc import Collection
from importlib import import_module
from typing import Any

from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DECIMAL_COMMAS: dict[str, dict[str, Any]] = {
    "pandas": {"sep": ";", "decimal": ","},
    "polars": {"separator": ";", "decimal_comma": True},
}


def regress(frame: Any, labels: Collection[str] = (), impute: bool = False, split: bool = True) -> float:
    """The coefficient of x0 for y. Without `split` it does the least that gives a model, with no scores."""
    if split:
        from sklearn.model_selection import train_test_split

        frame, test = train_test_split(frame, test_size=0.3, random_state=42)
    others = {"y", *labels}
    numbers = [name for name in frame.columns if name not in others]
    prepare = make_pipeline(*[SimpleImputer(strategy="median")] * impute, StandardScaler())
    if labels:
        from sklearn.compose import make_column_transformer
        from sklearn.preprocessing import OneHotEncoder

        prepare = make_column_transformer((prepare, numbers), (OneHotEncoder(handle_unknown="ignore"), list(labels)))
    model = make_pipeline(prepare, LinearRegression()).fit(frame[[*numbers, *labels]], frame["y"])
    if split:
        model.score(test[[*numbers, *labels]], test["y"])
    scaler = (prepare.transformers_[0][1] if labels else prepare)[-1]
    return float(model[-1].coef_[0] / scaler.scale_[0])


if __name__ == "__main__":
    library, path, *form = sys.argv[1:]
    table = import_module(library).read_csv(path, **(DECIMAL_COMMAS[library] if "decimal commas" in form else {}))
    print(regress(table, impute=True, split=False))
