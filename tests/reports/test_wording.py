import math

import pytest

from lsqbench.reports import wording
from lsqbench.reports.charts import scales


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(3.5e-5, "35.0 µs"), (9.996e-4, "1.00 ms"), (9.994e-4, "999 µs"), (1234.0, "1,230 s"), (4e-8, "40.0 ns")],
)
def test_a_time_has_three_figures_in_its_own_unit(seconds, text):
    assert wording.seconds(seconds) == text.replace(" ", "\N{NO-BREAK SPACE}")


@pytest.mark.parametrize(("cond", "text"), [(1.5, "1.5"), (100.0, "100"), (1e8, "1e8"), (2.54e11, "2.5e11")])
def test_a_condition_is_short(cond, text):
    assert wording.condition(cond) == text


def test_a_user_cannot_forge_the_marks_of_a_sentence():
    sentence = wording.code("a\x02\x03b\x04\x01")
    assert wording.render(sentence, as_code="[{}]".format, as_strong="<{}>".format) == "[a b ]"


@pytest.mark.parametrize("decades", [0, 0.1, 0.7, 2, 5, 14, 40, 250])
@pytest.mark.parametrize("start", [1e-9, 3.3e-4, 1.0, 7e5])
def test_a_logarithmic_axis_holds_its_values_and_has_two_to_nine_distinct_ticks(start, decades):
    values = [start, start * 10**decades, math.nan, 0.0, math.inf]
    scale = scales.logarithmic("", values)
    assert scale.low < values[0] <= values[1] < scale.high
    assert 2 <= len(set(scale.ticks.values())) == len(scale.ticks) <= 9


def test_digits_are_rounded_down_however_near_the_next_tenth():
    for tenths in range(1, 161):
        assert wording.digits(tenths / 10) == f"{tenths / 10}"
        assert wording.digits(tenths / 10 - 1e-14) == f"{(tenths - 1) / 10}"
