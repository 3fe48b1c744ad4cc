"""`lsqbench fit`."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import lsqbench
from lsqbench.cli import main
from lsqbench.datasets.public.housing import BUNDLED


@pytest.fixture
def fit_json(capsys):
    def fit_json(*words):
        assert main(["fit", *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return fit_json


@pytest.fixture
def sales(tmp_path):
    """price = 10 + 2 area + 5 in Oslo + 1 a day since 1970, exactly."""
    days = np.arange(30) ** 2 % 17
    frame = pd.DataFrame(
        {"area": np.arange(30.0), "town": ["Lyon", "Oslo"] * 15, "sold": pd.to_datetime(days, unit="D")}
    )
    frame.assign(price=10 + 2 * frame.area + 5 * (frame.town == "Oslo") + days).to_csv(
        tmp_path / "sales.csv", index=False
    )
    return str(tmp_path / "sales.csv")


@pytest.mark.parametrize("options", [[], ["--no-scale"], ["--solver", "lstsq"]])
def test_prices(fit_json, options):
    result = fit_json("prices", "--test-size", 0, "--predict", "year=2014", *options)
    assert result["intercept"] == pytest.approx(-1596.8738197802197, rel=1e-9)
    assert result["coefficients"] == pytest.approx({"year": 0.7990043956043956}, rel=1e-9)
    assert result["prediction"] == pytest.approx(12.321032967032966, rel=1e-9)
    assert (result["rows"], result["rank"], result["test"]) == (14, 2, None)


def test_california(public_data, fit_json):
    result = fit_json("california")
    assert (result["cols"], result["rank"], result["test"]["rows"]) == (14, 13, 6192)
    assert result["test"]["r2"] == pytest.approx(0.639371, abs=5e-7)
    assert result["test"]["mse"] ** 0.5 == pytest.approx(68_799.70, abs=5e-3)
    assert result["test"]["cost"] == pytest.approx(0.176659, abs=5e-7)
    assert result["coefficients"]["median_income"] == pytest.approx(39_269.6824, abs=5e-5)
    assert result["correlations"]["median_income"] == pytest.approx(0.688075, abs=5e-7)
    assert result["correlations"]["ocean_proximity=INLAND"] == pytest.approx(-0.484859, abs=5e-7)
    assert fit_json(public_data / "housing.csv", "--target", "median_house_value") == result


@pytest.mark.parametrize(
    ("name", "target", "drop", "rows", "r2"),
    [
        ("winequality-red.csv", "quality", [], 1599, 0.3605517030),
        ("AirQualityUCI.csv", "C6H6(GT)", ["Date", "Time"], 9357, 0.9992430386),
        ("auto-mpg.data", 1, [9], 398, 0.8209467360),
        ("auto-mpg.data", 1, [], 398, 0.8209467360),
        ("Concrete_Data.xls", 9, [], 1030, 0.6154647343),
        ("Concrete_Data.xls", "concrete compressive strength(MPa, megapascals)", [], 1030, 0.6154647343),
        ("ex1data2.txt", 3, [], 47, 0.7329450180),
        ("bike_hour.csv", "cnt", ["instant", "dteday", "casual", "registered"], 17_379, 0.3888583906),
    ],
)
def test_tables_as_people_saved_them(public_data, fit_json, name, target, drop, rows, r2):
    drops = [f"--drop={column}" for column in drop]
    result = fit_json(public_data / "tables" / name, "--target", target, "--test-size", 0, *drops)
    assert (result["rows"], result["train"]["r2"]) == (rows, pytest.approx(r2, abs=1e-10))


def test_predict_takes_categories_and_dates(fit_json, sales):
    for words in (["area=4", "Town=oslo", "sold=1970-01-03"], ["area=4,town=Oslo,sold=3 Jan 1970"]):
        assert fit_json(sales, "--target", "price", "--predict", *words)["prediction"] == pytest.approx(25)
    partial = fit_json(sales, "--target", "price", "--test-size", 0, "--predict", "area=4", "sold=1970-01-01")
    assert partial["prediction"] == pytest.approx(20.5)
    assert partial["notes"][-1].endswith("average for: town.")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--predict", "town=Rome"], "They have: Lyon, Oslo"),
        (["--predict", "size=3"], 'no column "size"'),
        (["--predict", "area=big"], "must be a number"),
        (["--predict", "sold=5"], "must be a date"),
        (["--predict", "area"], "COLUMN=VALUE"),
        (["--solver", "guess"], "guess"),
        (["--rhs", "b.mtx"], "no setting 'rhs'"),
    ],
)
def test_bad_input_exits_with_2(sales, capsys, words, message):
    assert main(["fit", sales, "--target", "price", *words]) == 2
    assert message in capsys.readouterr().err


def test_what_is_not_a_number_is_null(fit_json, tmp_path):
    (tmp_path / "flat.csv").write_text("x,y\n1,5\n2,5\n3,5\n")
    result = fit_json(tmp_path / "flat.csv", "--target", "y", "--test-size", 0)
    assert (result["intercept"], result["train"]["r2"], result["correlations"]) == (5, None, {"x": None})


def test_the_terminal_shows_the_model_and_out_draws_it(capsys, tmp_path):
    assert main(["fit", "prices", "--predict", "year=2014", "--out", str(tmp_path)]) == 0
    out = capsys.readouterr().out
    for text in ("Read 14 rows", "-1,596.87382", "0.7990043956", "MSE", "cost", "R²", "Predicted price: 12.32103297"):
        assert text in out
    assert any((tmp_path / "charts").iterdir())


def test_a_student_sees_the_time_the_iterations_and_the_cost_curve(capsys, tmp_path):
    assert main(["fit", "prices", "--solver", "gd[step=0.1]", "--out", str(tmp_path)]) == 0
    out = capsys.readouterr().out
    assert re.search(r"gd\[step=0.1\] took [\d.]+.[mµ]?s and \d+ iterations", out)
    # With one feature, the standardised coefficient is the correlation r, and the standardised MSE is 1 - r².
    r = np.corrcoef(*np.loadtxt(BUNDLED / "prices.csv", delimiter=",", skiprows=1).T)[0, 1]
    assert out.count(f"{r:.6f}") == 2
    assert f"{1 - r * r:.7f}" in out
    assert "The cost by iteration" in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("function", "status", "text"),
    [
        ("solve[shrink=1]", 0, '"status": "ok"'),
        ("solve[shrink=0.5]", 1, '"status": "refused"'),
        ("solve[shrink=0]", 1, "raised ZeroDivisionError: division by zero (mine.py, line 6)"),
        ("solve[shrunk=0]", 2, "Did you mean 'shrink'"),
    ],
)
def test_a_file_holds_the_solver_and_the_generator(tmp_path, capsys, function, status, text):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\ndef make(rows):\n    return np.vander(np.arange(rows), 2), np.arange(rows) ** 2\n"
        "def solve(X, y, shrink):\n    print('solving')\n    return 1 / shrink * np.linalg.lstsq(X, y)[0]\n"
    )
    words = [f"{tmp_path}/mine.py:make[rows=9]", "--solver", f"{tmp_path}/mine.py:{function}", "--test-size", "0.2"]
    assert main(["fit", *words, "--ridge", "0.1", "--json"]) == status
    out, err = capsys.readouterr()
    assert text in out + err
    assert "solving" not in out


def test_coefficients_that_the_data_do_not_determine_come_with_a_caution(capsys, fit_json, tmp_path):
    singular_values = np.linalg.svd(lsqbench.load("kernel").X, compute_uv=False)
    assert singular_values[-1] < 1e-15 * singular_values[0]
    caution = "auto can show no digit of the coefficients to be right."
    assert main(["fit", "kernel", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert caution in printed
    assert "categories" not in printed
    assert caution in (tmp_path / "report.md").read_text("utf-8")
    assert fit_json("kernel")["notes"][-1].startswith(caution)


def test_categories_beside_an_intercept_need_no_caution(sales, capsys):
    assert main(["fit", sales, "--target", "price"]) == 0
    printed = capsys.readouterr().out
    assert "as categories do on an intercept" in printed
    assert "can show" not in printed
