"""The values given for a prediction are read as their columns were."""

import pandas as pd
import pytest

import lsqbench


def test_predict_tells_categories_apart_by_case():
    frame = pd.DataFrame({"g": ["AA", "Aa", "aa"] * 2, "y": [1.0, 2, 4] * 2})
    assert lsqbench.fit(frame, target="y", test_size=0, predict={"g": "Aa"}).prediction == pytest.approx(2)
    with pytest.raises(ValueError, match="They have: AA, Aa, aa"):
        lsqbench.fit(frame, target="y", test_size=0, predict={"g": "aA"})


@pytest.mark.parametrize(
    ("cells", "right", "wrong", "message"),
    [
        (["10%", "20%", "30%"], ["15%", 0.15], "15", "with %"),
        (["10", "20", "30"], ["15"], "15%", "without %"),
        (["1 kg", "2 kg", "3 kg"], ["1.5kg", "1.5"], "1500 g", "in kg"),
        (["0,5", "1,5", "2,5"], ["1,0", "1.0", 1], "1.000", "--decimal"),
        (["1935-01-14", "1935-01-16", "1935-01-18"], ["15 Jan 1935"], "15 Jan 35", "four digits"),
        (["40:00", "1:00:00", "1:20:00"], ["0:50:00"], "50:00", "hours, minutes and seconds"),
    ],
)
def test_predict_keeps_to_the_columns_scale(tmp_path, cells, right, wrong, message):
    path = tmp_path / "t.csv"
    path.write_text("x;y\n" + "".join(f"{cell};{2 * row}\n" for row, cell in enumerate(cells)))
    for value in right:
        assert lsqbench.fit(path, target="y", test_size=0, predict={"x": value}).prediction == pytest.approx(1)
    with pytest.raises(ValueError, match=message):
        lsqbench.fit(path, target="y", test_size=0, predict={"x": wrong})


def test_a_python_number_has_no_decimal_mark(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n0,5;1\n1,5;3\n")
    result = lsqbench.fit(tmp_path / "t.csv", target="y", test_size=0, decimal=",", predict={"x": 1.234})
    assert result.prediction == pytest.approx(2.468)


def test_a_wrong_value_for_a_column_of_true_and_false_names_those():
    frame = pd.DataFrame({"garage": [True, False] * 2, "y": [1.0, 2] * 2})
    with pytest.raises(ValueError, match="garage must be true or false"):
        lsqbench.fit(frame, target="y", test_size=0, predict={"garage": "yes"})
    with pytest.raises(ValueError, match='"yes" is not true or false'):
        lsqbench.fit(frame, target="y", test_size=0).predict({"garage": ["yes"]})
