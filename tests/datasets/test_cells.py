"""What is made of the cells of one column."""

import re

import numpy as np
import pandas as pd
import pytest

import lsqbench


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1.234,5", "2.000"], [1.5, 1234.5, 2000]),
        (["1.5", "1,234.5", "2,000"], [1.5, 1234.5, 2000]),
        (["1,234,567", "12,345", "7"], [1234567, 12345, 7]),
        (["0,123", "1,234", "2"], [0.123, 1.234, 2]),
        (["1\u202f234,5", "12 345", "1"], [1234.5, 12345, 1]),
        (["1'234.5", "12,34,567.5", "1"], [1234.5, 1234567.5, 1]),
        (["\u22125", "(6)", "7-", "+8"], [-5, -6, -7, 8]),
        (["\uff11\uff12", "3", "4"], [12, 3, 4]),
        (["1.5D+02", "1E-1", "3."], [150, 0.1, 3]),
        (["$1,200", "-$5", "($30)", "0"], [1200, -5, -30, 0]),
        ([" $1,200.00 ", " $-   ", " $(30.00)", " $   5.00 "], [1200, 0, -30, 5]),
        ([" 1,200.00 ", " -   ", " (30.00)"], [1200, 0, -30]),
        (["1.200,00 €", "-   €", "5,- €"], [1200, 0, 5]),
        (["1    ", "-    ", "3    ", "8    "], [1, 3, 3, 8]),
        (["Rs. 1,20,000", "Rs. 500"], [120000, 500]),
        (["'1.5'", "'2.5'", "'1.5'"], [1.5, 2.5, 1.5]),
        (["59:24", "1:03:00", "45:00"], [0.99, 1.05, 0.75]),
        (["0:01.8", "1:12.00"], [0.0005, 0.02]),
        (["18:30", "18:30:36", "6:00:00"], [18.5, 18.51, 6]),
        (["12,50 €", "3 €", "1.000,25 €"], [12.5, 3, 1000.25]),
        (["50%", "12.5 %", "-25%"], [0.5, 0.125, -0.25]),
        (["12 kg", "3.5 kg", "1 kg"], [12, 3.5, 1]),
        (["12kg", "13kg", "12kg"], [12, 13, 12]),
        (["70 m2", "85 m2", "9 m2"], [70, 85, 9]),
        (["1.6L", "2L", "2L"], [1.6, 2, 2]),
        (["'007", "'1", "'2"], [7, 1, 2]),
        (["1 room", "2 rooms", "3 rooms"], [1, 2, 3]),
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["18:30", "6:15 AM", "12:00 am", "1:00:36 PM"], [18.5, 6.25, 0, 13.01]),
        (["18.00.00", "00.30.00", "23.00.00"], [18, 0.5, 23]),
    ],
)
def test_spellings_of_numbers(read_cells, cells, values):
    assert read_cells(cells).X[:, 0].tolist() == pytest.approx(values, rel=1e-15)


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "?", "#N/A", "None", "nan", " - ", "#DIV/0!"])
def test_a_gap_takes_the_median(read_cells, mark):
    problem = read_cells([1, mark, 2, 9])
    assert problem.X[:, 0].tolist() == [1, 2, 2, 9]
    assert "Gaps filled with the training rows' median: x (1)." in problem.notes


def test_na_adds_a_mark_however_the_number_is_spelt(read_cells):
    assert read_cells(["1,5", "-200", "-200,0", "lost", "2,5"], na=[-200, "Lost"]).X[:, 0].tolist() == [
        1.5,
        2,
        2,
        2,
        2.5,
    ]


@pytest.mark.parametrize("stray", ["approx 120", "12 kg", "1..2", "10²", "inf", "1e999", "2024-01-31", "<5", "1,5"])
@pytest.mark.parametrize("row", [0, 14, 699])
def test_a_stray_among_numbers_is_an_error_that_names_the_cell(read, stray, row):
    cells = [f'"{stray}"' if index == row else f"{index}.25" for index in range(700)]
    with pytest.raises(ValueError, match=rf'table.csv, row {row + 2}, column "x": "({re.escape(stray)}|inf)" is not'):
        read("x,y\n" + "".join(f"{cell},{index % 7}\n" for index, cell in enumerate(cells)))


def test_numbers_stay_numbers_when_most_rows_hold_one_word(read_cells):
    with pytest.raises(ValueError, match='"unknown" is not a number'):
        read_cells(["unknown"] * 20 + [1, 2, 3])


def test_mixed_units_are_an_error(read_cells):
    with pytest.raises(ValueError, match='row 4, column "x": "300 g" is not a number like 12 kg'):
        read_cells(["12 kg", "13 kg", "300 g", "14 kg"])


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1.234", "12.500"], ";"), (["1,234", "987"], ","), (["1.234", "5"], "\t")]
)
def test_a_mark_that_could_be_either_is_asked_about(read_cells, cells, separator):
    with pytest.raises(ValueError, match=r"row 2.*--decimal"):
        read_cells(cells, separator)
    mark = cells[0][1]
    assert read_cells(cells, separator, decimal=mark).X[0, 0] == 1.234
    assert read_cells(cells, separator, decimal=",."[mark == ","]).X[0, 0] == 1234


def test_a_grouped_number_far_down_among_decimal_commas(read):
    assert read("x;y\n" + "0,5;1\n" * 400 + "1.234;2\n").X[-1, 0] == 1234


def test_another_column_settles_the_decimal_mark(read):
    assert read("x;y\n1.234;0,5\n2.000;1,5\n").X[:, 0].tolist() == [1234, 2000]
    assert read('x,y\n1.234,"0,5"\n2.000,"1,5"\n').X[:, 0].tolist() == [1234, 2000]
    assert read("x;y\n1.234;0.5\n2.000;1.5\n").X[:, 0].tolist() == [1.234, 2]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-29", "2024-02-29"),
        ("2024年1月31日", "2024-01-31"),
        ("2024-03", "2024-03-01"),
        ("March 2024", "2024-03-01"),
        ("Wed, 31st January 2024", "2024-01-31"),
        ("31JAN1965", "1965-01-31"),
        ("31/01/24", "2024-01-31"),
        ("15. März 2024", "2024-03-15"),
        ("3 févr. 2024", "2024-02-03"),
        ("1 de agosto de 2024", "2024-08-01"),
        ("Tue Feb  1 06:00:00 2022", "2022-02-01T06:00"),
        ("20240131T060000Z", "2024-01-31T06:00"),
        ("2024-01-31 06:00:00,5", "2024-01-31T06:00:00.5"),
        ("1/31/99 6:00 PM", "1999-01-31T18:00"),
        ("2024-01-31T06:00:00.5Z", "2024-01-31T06:00:00.5"),
        ("2024-01-31 06:00:00+05:30", "2024-01-31T00:30"),
    ],
)
def test_spellings_of_dates(read_cells, cell, moment):
    days = (np.datetime64(moment) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    assert read_cells([cell, cell]).X[0, 0] == pytest.approx(days, abs=1e-9)


def as_days(*dates):
    return np.array(dates, "datetime64[D]").astype(int).tolist()


@pytest.mark.parametrize(
    ("first", "last"), [(1930, 1999), (1940, 1965), (1955, 2005), (1970, 2024), (2001, 2024), (2024, 2054)]
)
def test_years_of_two_digits_stay_in_order(read_cells, first, last):
    years = range(first, last + 1, 3)
    problem = read_cells([f"25/03/{year % 100:02}" for year in years], dates="dmy")
    assert problem.X[:, 0].tolist() == as_days(*(f"{year}-03-25" for year in years))
    assert f"years {first} to {years[-1]}" in " ".join(problem.notes)


def test_a_run_of_months_with_short_years(read_cells):
    assert read_cells(["Nov-23", "Dec-23", "Jan-24"]).X[:, 0].tolist() == as_days("2023-11", "2023-12", "2024-01")


@pytest.mark.parametrize("separator", ",;")
def test_months_with_a_point_are_no_numbers(read, separator):
    text = "x,y\n12.2023,1\n01.2024,2\n02.2024,4\n".replace(",", separator)
    assert read(text).X[:, 0].tolist() == as_days("2023-12", "2024-01", "2024-02")
    assert read("x,y\n12.2023,1\n10.2024,2\n").X[:, 0].tolist() == [12.2023, 10.2024]


@pytest.mark.parametrize("days", [10, 365])
def test_days_without_a_year_are_not_months(read_cells, days):
    cells = pd.date_range("2023-01-01", periods=days).strftime("%b-%d").tolist()
    assert read_cells(cells * 2).cols == days


@pytest.mark.parametrize("stray", [20240230, 0, 99999999])
def test_a_stray_among_compact_dates_is_an_error(read_cells, stray):
    cells = [*range(20240120, 20240132), stray, 20240201]
    with pytest.raises(ValueError, match=r"row 14.*is not a date"):
        read_cells(cells)
    assert read_cells(cells, na=stray).X[-1, 0] == as_days("2024-02-01")[0]


def test_a_tick_box_keeps_its_unticked_rows(read_cells):
    assert read_cells(["TRUE", "", "TRUE", "", ""]).X[:, 1].tolist() == [1, 0, 1, 0, 0]


def test_na_leaves_other_values_alone(read):
    assert read("x,y\ntrue,1\nfalse,2\ntrue,4\n", na=0).X[:, 0].tolist() == [1, 0, 1]
    assert read('x,y\n1,1\n"1,000",2\n5.5,3\n7.5,4\n', na="1,000").X[:, 0].tolist() == [1, 5.5, 5.5, 7.5]


@pytest.mark.parametrize("streets", [["Elm Street"], ["Oak Ave", "Main St"], ["rue Cler"]])
def test_addresses_are_not_measures(read, streets):
    rows = "".join(f"{row + 1} {streets[row % len(streets)]},{row % 4},{row % 7}\n" for row in range(30))
    assert read(f"address,x,y\n{rows}").columns == ("x",)


def test_a_remark_does_not_settle_the_decimal_mark(read):
    problem = read('x,remark,y\n1.234,"1,2",1\n2.500,new,2\n3.125,sold,4\n')
    assert problem.X[:, 0].tolist() == [1.234, 2.5, 3.125]


def test_a_point_after_a_dollar_sign_is_asked_about(read_cells):
    with pytest.raises(ValueError, match="--decimal"):
        read_cells(["$1.200", "$15.000"])


def test_an_ambiguous_day_and_month_is_asked_about(read_cells):
    cells = ["01/01/1970", "01/02/1970"]
    with pytest.raises(ValueError, match=r'row 3, column "x": "01/02/1970".*--dates dmy or --dates mdy'):
        read_cells(cells)
    assert read_cells(cells, dates="dmy").X[1, 0] == 31
    assert read_cells(cells, dates="mdy").X[1, 0] == 1


@pytest.mark.parametrize(("form", "order"), [("%d/%m/%Y", "dmy"), ("%m.%d.%Y %H:%M", "mdy")])
def test_one_late_day_settles_the_order(read_cells, form, order):
    cells = pd.to_datetime([2] * 400 + [20], unit="D").strftime(form)
    problem = read_cells(cells)
    assert problem.X[[0, -1], 0].tolist() == [2, 20]
    assert f"x (read as {order})" in " ".join(problem.notes)
    with pytest.raises(ValueError, match=r"row 402.*is not a date"):
        read_cells(cells, dates="mdy" if order == "dmy" else "dmy")


def test_a_year_that_may_come_first_is_asked_about(read_cells):
    with pytest.raises(ValueError, match="--dates dmy or --dates ymd"):
        read_cells(["24/01/05", "24/01/31", "24/02/17"])


@pytest.mark.parametrize("stray", ["30/02/2024", "01/31/2024", "soon", "45000"])
def test_a_stray_among_dates_is_an_error(read_cells, stray):
    with pytest.raises(ValueError, match=f'row 4, column "x": "{stray}" is not a date'):
        read_cells(["13/01/2024", "14/01/2024", stray, "15/01/2024"])


def test_na_and_none_are_labels_among_labels(read_cells):
    assert read_cells(["NA", "None", "Gd", ""] * 2).columns == ("x=(blank)", "x=Gd", "x=NA", "x=None")


def test_labels_match_whatever_their_case_spacing_and_accents(read_cells):
    problem = read_cells(["San José", "san  josé ", "San Jose\u0301", "Lyon", "Lyon\0", "lyon"])
    assert read_cells(["Lyon", "Lyon", "\uff2c\uff59\uff4f\uff4e"]).columns == ("x=Lyon",)
    assert problem.columns == ("x=Lyon", "x=San José")
    assert problem.X[:, 1].tolist() == [1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "labels",
    [["Q1", "Q2"], ["4G", "5G"], ["2024Q2", "2024Q3"], ["1st", "2nd", "3rd"], ["18-24", "25-34"], ["A", "B", "1"]],
)
def test_labels_with_digits_stay_labels(read_cells, labels):
    assert {*read_cells(labels * 3).columns} == {f"x={label}" for label in labels}


def test_categorical_makes_labels_of_numbers(read_cells):
    assert read_cells([1, 2, "3+"] * 2, categorical="x").columns == ("x=1", "x=2", "x=3+")
    for codes in (["007", "7"], [str(2**60), str(2**60 + 1)]):
        assert read_cells(codes * 2, ",", categorical="x").columns == tuple(f"x={code}" for code in codes)
    assert read_cells([10, 20] * 2, ",", categorical=1).columns == ("x=10", "x=20")


@pytest.mark.parametrize("later", [0, 400])
@pytest.mark.parametrize("separator", ",;")
def test_a_padded_code_is_asked_about(read, separator, later):
    codes = ["90210"] * later + ["10115", "01067"] * 2
    text = "zip,y\n" + "".join(f"{code},{row % 5}.5\n" for row, code in enumerate(codes))
    text = text.replace(",", separator)
    with pytest.raises(ValueError, match=rf'row {later + 3}, column "zip": "01067".*--categorical zip, --numeric zip'):
        read(text)
    assert read(text, categorical="zip").columns[:2] == ("zip=01067", "zip=10115")
    assert read(text, numeric=1).X[-2:, 0].tolist() == [10115, 1067]
    assert read(text, target="zip").y[-2:].tolist() == [10115, 1067]


def test_padded_months_are_numbers(read_cells):
    assert read_cells(["01", "09", "12"]).X[:, 0].tolist() == [1, 9, 12]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f"])
def test_iso_dates_read_alike_with_and_without_a_gap_mark(read_cells, form):
    cells = pd.date_range("1969-12-30", periods=9, freq="1D 1h 1min 1s 1ms").strftime(form).tolist()
    days = (pd.to_datetime(cells) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    for gap in ([], ["NA"]):
        assert read_cells(cells + gap).X[:9, 0] == pytest.approx(days, abs=1e-12)
    with pytest.raises(ValueError, match=r"row 11.*is not a date"):
        read_cells([*cells, cells[0].replace("12-30", "02-30")])


def test_a_long_column_of_distinct_cells_is_left_out_only_if_they_are_words():
    steps = np.arange(12_000)
    texts = {"name": "guest {}", "paid": "USD {:,}.50", "shop": "shop {}"}
    frame = pd.DataFrame({name: list(map(text.format, steps)) for name, text in texts.items()})
    frame = frame.assign(shop=frame.shop[steps // 2].to_numpy(), y=steps % 7)
    problem = lsqbench.load(frame, target="y", test_size=0)
    assert (problem.columns[1], problem.cols) == ("paid", 6002)
    assert "Left out, as text that is nearly unique: name." in problem.notes


def test_the_decimal_option_holds_for_a_dataframes_text():
    frame = pd.DataFrame({"x": ["1.234", "12.500", "7"], "y": [1, 2, 4]})
    assert lsqbench.load(frame, target="y", decimal=",", test_size=0, scale=False).X[:, 1].tolist() == [1234, 12500, 7]


@pytest.mark.parametrize("cell", ["USD 5", "R$ 5", "kr. 5", "Rs 5", "Mai 2024", "Fri, 5 Jan 2024", "'5'", '=""5""'])
def test_a_value_may_start_with_letters(read_cells, cell):
    assert read_cells([cell, cell]).columns == ("x",)


def test_columns_with_the_same_texts_are_read_alike(read):
    problem = read("a,b,c,d,y\n0/1,1/1,5 kg,7 kg,1\n1/1,0/1,7 kg,5 kg,2\n0/1,1/1,5 kg,7 kg,4\n1/1,0/1,7 kg,5 kg,3\n")
    assert problem.columns == ("a=0/1", "a=1/1", "b=0/1", "b=1/1", "c", "d")


def test_a_pandas_category_stays_one():
    frame = pd.DataFrame({"zone": pd.Categorical([1, 2, 1, 2]), "y": [1.0, 2, 3, 5]})
    assert lsqbench.load(frame, target="y", test_size=0).columns == ("intercept", "zone=1", "zone=2")


def test_a_zoned_timestamp_is_counted_in_utc():
    frame = pd.DataFrame({"at": pd.date_range("1970-01-02 07:00", periods=2, tz="America/New_York"), "y": [1, 2]})
    assert lsqbench.load(frame, target="y", test_size=0, scale=False).X[:, 1].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (",", ",")])
def test_a_late_cell_among_fractions_is_read_by_its_text(read_cells, separator, mark):
    early = [f"{row}{mark}5" for row in range(400)]
    grouped = "1,234.5" if mark == "." else "1.234"
    for late, value in [("NA", 199.5 + 0.5), (f"2{mark}25", 2.25), (grouped, 1234.5 if mark == "." else 1234)]:
        assert read_cells([*early, late], separator).X[:, 0].tolist() == [*(np.arange(400) + 0.5), value]
    with pytest.raises(ValueError, match='row 402, column "x": "about 5" is not a number'):
        read_cells([*early, "about 5"], separator)


def test_fractions_keep_their_spelling_as_labels(read_cells):
    assert read_cells(["1.1", "1.10"] * 3, ",", categorical="x").columns == ("x=1.1", "x=1.10")


def test_a_spelling_with_a_third_of_the_rows_is_no_stray(read_cells):
    with pytest.raises(ValueError, match="one label or two"):
        read_cells(["AAA", "AAA", "Aaa"] * 4)
