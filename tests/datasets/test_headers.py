"""Headers of several rows, comments, footnotes, and a second table."""

import numpy as np
import pytest
from saved_tables import write_workbook

import lsqbench

BODY = "1,2,30\n4,5,61\n7,9,92\n"
FLATS_R2 = pytest.approx(0.9721090142, abs=1e-10)


@pytest.fixture(params=["text", "sheet"])
def saved(request, tmp_path):
    """Save lines of cells between commas as a file of either kind."""

    def saved(text):
        if request.param == "text":
            (tmp_path / "table.csv").write_text(text)
            return tmp_path / "table.csv"
        rows = [[int(cell) if cell.isdigit() else cell for cell in line.split(",")] for line in text.splitlines()]
        return write_workbook(tmp_path / "table.xlsx", {"Table": rows})

    return saved


def raw(path, target, **settings):
    return lsqbench.load(path, target=target, test_size=0, scale=False, intercept=False, **settings)


@pytest.mark.parametrize(
    ("header", "targets", "names"),
    [
        ("Inputs,Inputs,Output\na,b,y", ["y", "output y", "Output", 3], ("Inputs a", "Inputs b")),
        ("Room,Floor,Asking\ncount,area,price", ["price", "Asking", "Asking price"], ("Room count", "Floor area")),
        (",Floor,Asking\nrooms,area,price", ["price", 3], ("rooms", "Floor area")),
        ("Room,Floor,Price\ncount,area,", ["Price"], ("Room count", "Floor area")),
        ("Area,,Price\nleast,most,least", ["Price", "Price least"], ("Area least", "Area most")),
        ("2019,,2020\nmen,women,men", ["2020 men"], ("2019 men", "2019 women")),
        ("Sales\n\nNet,Gross,Asking\nfloor,plot,price\nm2,m2,(1000 EUR net)", ["price"], ("Net floor", "Gross plot")),
        ("Area,Area,Price\nm2,ft2,EUR", ["Price"], ("Area m2", "Area ft2")),
    ],
)
def test_a_header_of_several_rows_gives_joined_names(saved, header, targets, names):
    for target in targets:
        problem = raw(saved(f"{header}\n{BODY}"), target)
        assert (problem.columns, problem.y.tolist()) == (names, [30, 61, 92])


@pytest.mark.parametrize(
    ("header", "target", "names"),
    [
        ("Floor,Asking,Price\narea,Price,growth", "Price", "'Asking Price' or --target 'Price growth'"),
        ("Area,Price,\nnet,least,most", "Price", "'Price least' or --target most"),
        ("Floor,Net,Tax\nm2,Tax,%", "tax", "'Net Tax' or --target 'Tax %'"),
    ],
)
def test_a_target_that_matches_several_columns_lists_them(saved, header, target, names):
    path = saved(f"{header}\n{BODY}")
    with pytest.raises(ValueError, match=f"several columns.*--target {names}"):
        raw(path, target)
    with pytest.raises(ValueError, match=r"several columns.*Name one of"):
        raw(path, 1, drop=target)


def test_the_header_option_leaves_the_rows_above_out(saved):
    assert raw(saved(f"Inputs,Inputs,Output\na,b,y\n{BODY}"), "y", header=2).columns == ("a", "b")


def test_a_statistics_offices_table(read):
    rows = "2010;South;70.0;+3.0\n2011;North;113.3;...\n2012;South;51.7;+2.0\n2013;North;...;+5.3\n"
    problem = read(f"Rent index;;;\n;;Index;Change\n;;2020=100;in (%)\n{rows}", target="Index")
    assert problem.y.tolist() == [70, 113.3, 51.7]
    assert problem.X.tolist() == [[2010, 0, 1, 3], [2011, 1, 0, 2.5], [2012, 0, 1, 2]]


@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize("comment", ["#", "##", "#checked", "# two words", "# 3{0}61{0}210"])
def test_comment_lines_anywhere(tmp_path, flats, separator, comment):
    comment = comment.format(separator)
    lines = ["# Flats", "#", "# Rooms, area, price", "#", *(separator.join(map(str, flat)) for flat in flats), comment]
    lines.insert(9, comment)
    (tmp_path / "flats.txt").write_text("\n".join(lines))
    result = lsqbench.fit(tmp_path / "flats.txt", target=3, test_size=0)
    assert (result.train.rows, result.train.r2) == (12, FLATS_R2)


def test_a_label_that_starts_as_a_comment_does_is_kept(read):
    assert read("rank,y\n# 1,5\n# 2,6\n# 1,7\n# 2,9\n").rows == 4


@pytest.mark.parametrize(
    "footer",
    [
        ",area is estimated,price is provisional",
        ",,provisional",
        "counted,estimated,provisional",
        ",1) estimated,2) as of 2024\n,,Source: 2020",
        "\n,,* before tax of 19%",
    ],
)
def test_a_footnote_may_stand_under_any_column(saved, flats, footer):
    rows = "".join(f"{rooms},{area},{price}\n" for rooms, area, price in flats)
    result = lsqbench.fit(saved(f"rooms,area,price\n{rows}{footer}\n"), target="price", test_size=0)
    assert (result.train.rows, result.train.r2) == (12, FLATS_R2)


@pytest.mark.parametrize(("cells", "last"), [(["USD 1", "USD 2", "USD 4"], 4), (["true", "false", "true"], 1)])
def test_a_last_row_that_has_a_value_is_no_footnote(read, cells, last):
    problem = read("name,y\n" + "".join(f"{name},{cell}\n" for name, cell in zip("aab", cells, strict=True)))
    assert (problem.rows, problem.y[-1]) == (3, last)


@pytest.mark.parametrize(
    ("second", "row"),
    [
        ("\nYearly means\na,b,y\n3,8,27", "6|7"),
        ("a,b,y\n3,8,27", "5"),
        ("\nyear,least,most\n2020,8,27", "6"),
        ("\nyear,least,most,mean\n2020,8,27,15", "6"),
    ],
)
def test_a_second_table_is_named_by_its_row(saved, second, row):
    with pytest.raises(ValueError, match=rf"row ({row})\b.*If a second table starts there"):
        raw(saved(f"a,b,y\n{BODY}{second}\n"), "y")


def test_inch_marks_and_spaces_before_quotes(read):
    problem = read('pipe, note, y\n5" wide, "a, b", 1\n6" wide, "a,\nb", 2\n5" wide, "a, b", 4\n6" wide, "a, b", 8\n')
    assert problem.columns == ('pipe=5" wide', 'pipe=6" wide', "note=a, b")
    np.testing.assert_array_equal(problem.y, [1, 2, 4, 8])


REGIONS = "north,105,3.64,206\nsouth,112,7.31,205\nnorth,155,3.43,298\nsouth,98,1.25,190\n"


@pytest.mark.parametrize(
    "header",
    [
        "Region,People,Income,Price\n,2019,2020,2020",
        "Region,People,People,Price\n,2019,2020,2020",
        "Region,People,Income,Price\n,1000,1000,1000",
        "Region,People,Income,Price\n(1),(2),(3),(4)",
    ],
)
def test_a_second_row_of_the_header_may_hold_numbers(saved, header):
    assert raw(saved(f"{header}\n{REGIONS}"), "Price").y.tolist() == [206, 205, 298, 190]


@pytest.mark.parametrize("rows", ["1990,1000\n1991,1130\n1992,1.5\n1993,7", "2000,1000\n2500,1130\n1200,1400\n900,7"])
def test_a_first_row_of_round_numbers_is_data(saved, rows):
    assert raw(saved(f"x,y\n{rows}\n"), "y").y[0] == 1000


def test_one_word_below_the_header_is_part_of_a_name(saved):
    path = saved(f"Area,Price,Asking\n,,Price\n{BODY}")
    with pytest.raises(ValueError, match=r"several columns.*--target 2 or --target 'Asking Price'"):
        raw(path, "Price")
    assert (raw(path, 2).y.tolist(), raw(path, "Asking Price").y.tolist()) == ([2, 5, 9], [30, 61, 92])


@pytest.mark.parametrize("between", ["", ",,,\nLater,,,"])
@pytest.mark.parametrize(("first", "second"), [("g,a,b,y", "g"), ("g,2019,2020,2021", "h"), (",2019,2020,2021", "")])
def test_a_second_table_under_years_is_refused(saved, first, second, between):
    with pytest.raises(ValueError, match="second table"):
        raw(saved(f"{first}\n{REGIONS}{between}\n{second},2022,2023,2024\n{REGIONS}"), 4, header=1)


@pytest.mark.parametrize(
    ("labels", "comment"),
    [("12", "#50,9999"), ("12", "#run 2"), ("12", "#second,run"), ("ab", "# a,9999"), ("ab", "#b,9999")],
)
def test_a_row_that_is_commented_out_is_not_fitted(read, labels, comment):
    rows = "".join(f"{label},{number}\n" for number, label in enumerate(labels * 2))
    assert read(f"x,y\n{rows}{comment}\n{rows}").y.tolist() == [0, 1, 2, 3] * 2


def test_a_spreadsheets_error_is_no_comment(read):
    assert read("x,y\n1,1\n#N/A,2\n#n/a,3\n3,4\n5,5\n").rows == 5
    with pytest.raises(ValueError, match="is not a number"):
        read("x,y\n1,1\n#####,2\n3,4\n5,5\n")


def test_names_after_matlabs_comment_sign(read):
    assert read("% a b y\n1 2 30\n4 5 61\n7 9 92\n").columns == ("a", "b")
