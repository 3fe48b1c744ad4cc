"""Finding the table in a file."""

import gzip
import pickle

import pytest
from saved_tables import write_workbook, zipped

import lsqbench

BODY = "1,2,30\n4,5,61\n7,9,92\n"
X, Y = [[1, 2], [4, 5], [7, 9]], [30, 61, 92]


@pytest.mark.parametrize(
    "text",
    [
        f"Sales\n\na,b,y\n{BODY}",
        f"Sales,,\nExported:,2024-01-31,\n,,\na,b,y\n{BODY}",
        f"Y\nRows,3\n\na,b,y\n{BODY}",
        f"sep=,\na,b,y\n{BODY}",
        f"```csv\na,b,y\n{BODY}```\n",
        f"a,b,y\nm2,kg,EUR\n{BODY}",
        f"a,b,y\n,-,$\n{BODY}",
        f"a,b,y\n{BODY}Total,16,183\n",
        f"a,b,y\n---,---,---\n{BODY}(3 rows)\n",
        f"a,b,y\n{BODY}\nSource: our own books, as audited\n",
        f"a,b,y\n{BODY}Prices include tax,,\n",
        "a,b,y\n1,2,30\n# recalibrated\n4,5,61\n7,9,92\n",
        f" A ,B, Y \n{BODY}  \n",
        "a,b,y\n1,2,30,\n4,5,61,\n7,9,92,\n",
        "a b\ty\n1 2\t30\n4 5\t61\n7 9\t92\n",
        f"Sales of the year\nExported: 2024-05-01 10:30\na b y\n{BODY.replace(',', ' ')}",
        "  a\t b  y \r\n 1\t\t2  30 \r\n\r\n 4  5\t 61\r\n# read by eye\r\n 7  9  92  ",
        f"a,b,y\n{BODY}\n\n".replace("\n", "\r\r\n"),
        f'a,b,y\n{BODY}\n"Source: our books, as audited"\n',
        gzip.compress(b"a,b,y\n", mtime=0) + gzip.compress(BODY.encode(), mtime=0),
        f"a,b,y\n{BODY}".replace(",", "\t") + "Source: census 2020\n",
        "a,b,y\r\n1,2,30\r4,5,61\n7,9,92",
        ",a,b,y\n0,1,2,30\n1,4,5,61\n2,7,9,92\n",
        '"a" "b" "y"\n"1" 1 2 30\n"2" 4 5 61\n"3" 7 9 92\n',
        "a,b,y,\n1,2,30,\n4,5,61,check this\n7,9,92,\n",
        "   a    b     y\n   1    2    30\n   4    5    61\n   7    9    92\n",
    ],
)
def test_clutter_changes_nothing(read, text):
    problem = read(text)
    assert (problem.X.tolist(), problem.y.tolist()) == (X, Y)
    assert [name.lower() for name in problem.columns] == ["a", "b"]


@pytest.mark.parametrize("title", ["", "Sales\n\n", "# made on Monday by hand\n"])
def test_without_a_header_the_first_row_is_data(read, title):
    assert read(title + BODY, target=3).X.tolist() == X
    assert read(title + BODY.replace(",", " "), target=3).X.tolist() == X


@pytest.mark.parametrize("separator", ";\t| ")
def test_decimal_commas_in_every_cell_are_not_separators(read, separator):
    assert read("283237,95;2408,53\n1864520,85;3853,65\n".replace(";", separator), target=2).y.tolist() == [
        2408.53,
        3853.65,
    ]


@pytest.mark.parametrize("separator", ";\t|")
def test_grouped_decimal_commas_are_not_separators(read, separator):
    text = "0,9451;2 495 220,13\n0,3399;2 196 226,2\n0,48;126 793,22\n".replace(";", separator)
    assert read(text, target=2).y.tolist() == [2495220.13, 2196226.2, 126793.22]


def test_spaces_in_dates_between_tabs_are_not_separators(read):
    assert read("x\ty\nJan 2 1970\t5\nJan 3 1970\t6\nJan 5 1970\t9\n").X[:, 0].tolist() == [1, 2, 4]


def test_only_a_header_tells_a_label_that_ends_in_a_digit_from_a_decimal(read):
    rows = "shop 1,5\nshop 2,6\nshop 1,7\nshop 2,8\n"
    assert read(f"name,y\n{rows}").y.tolist() == [5, 6, 7, 8]
    assert read(f"name y\n{rows}").y.tolist() == [1.5, 2.6, 1.7, 2.8]
    with pytest.raises(ValueError, match=r"by commas or whitespace.*--separator"):
        read(rows, target=2)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "remark",
    ['He said ""no"", and left,\nfor good', "01 23 45 67 89", "Main St 12, 4020 Linz", "1;2;3", "a|b", "1,2,3"],
)
def test_what_a_cell_holds_is_not_the_separator(read, separator, remark):
    cell = f'"{remark}"' if separator in remark or '"' in remark else remark
    rows = [["x", "remark", "y"], *([str(row), cell, f"{row}.5"] for row in range(5))]
    problem = read("".join(separator.join(row) + "\n" for row in rows), drop="remark")
    assert problem.y.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]


def test_a_guessed_encoding_is_called_one(read):
    text = "Größe,y\n1,2\n3,5\n"
    for encoding, settings, is_guess in (
        ("cp1252", {}, True),
        ("cp1252", {"encoding": "cp1252"}, False),
        ("utf-8", {}, False),
    ):
        assert ("is a guess" in " ".join(read(text.encode(encoding), **settings).notes)) == is_guess


def test_rows_keep_their_numbers_past_empty_lines_and_comments(read):
    with pytest.raises(ValueError, match='row 7, column "b": "lost"'):
        read("a b y\n1  2 3\n\n# a remark, of many words\n4  5 6\n\n7 lost 9\n1  3 3\n")


def test_a_first_row_of_mostly_gaps_is_data(read):
    assert read(f",,5\n{BODY}", target=3).y.tolist() == [5, *Y]


@pytest.mark.parametrize(
    "text",
    [f"about 1,2,3\n{BODY}", "t,a,y\nLyon,lost,lost\nLyon,1,2\nOslo,3,4\n", "a,b,y\nabout 12,about 13,5\n" + BODY],
)
def test_a_first_row_with_strays_does_not_vanish(read, text):
    with pytest.raises(ValueError, match="is not a number"):
        read(text, target=3)


def test_names_that_are_numbers(read):
    with pytest.raises(ValueError, match="--na y or --header 1"):
        read(f"400,410,y\n{BODY}", target=3)
    assert read(f"400,410,y\n{BODY}").columns == ("400", "410")
    for names in ("2019,2020,2021", "0,1,2"):
        with pytest.raises(ValueError, match="--header 1"):
            read(f"{names}\n{BODY}", target=3)
    assert read(f"2019,2020,2021\n{BODY}", target=2021, header=1).y.tolist() == Y
    assert read(f"0,1,2\n{BODY}", target=3, header=0).y.tolist() == [2, *Y]


@pytest.mark.parametrize("years", ["2010,2020", "2020,2015"])
def test_years_beside_a_name_are_not_taken_for_data(read, years):
    with pytest.raises(ValueError, match="--header 1"):
        read(f"country,{years}\nA,1,2\nB,4,5\nC,7,9\n", target=3)


@pytest.mark.parametrize(("names", "target"), [("1M,3M,10Y", "10y"), ("'a','b','y'", "y")])
def test_the_targets_name_shows_the_header(read, names, target):
    assert read(f"{names}\n{BODY}", target=target).y.tolist() == Y


def test_a_header_of_few_names(read):
    assert read("x,,,,y\n1,2,3,4,5\n2,3,1,1,7\n").y.tolist() == [5, 7]


@pytest.mark.parametrize("settings", [{}, {"drop": "name"}])
@pytest.mark.parametrize(
    "rows",
    [
        "Total,10,26;a,1,5;b,2,6;c,3,7;d,4,8",
        "a,1,5;b,2,6;c,3,7;d,4,8;Total sales,10,26",
        "a,1,5;b,2,6;c,3,7;d,4,8;All,10,26.01",
        "a,1,5;b,2,6;Subtotal,3,11;c,3,7;d,4,8;Subtotal,7,15",
        "Total North,3,11;a,1,5;b,2,6;Total South,7,15;c,3,7;d,4,8",
        "a,1,5;b,2,6;North total,3,11;c,3,7;d,4,8;South total,7,15;Total of both,10,26",
    ],
)
def test_totals_are_skipped_wherever_they_stand(read, rows, settings):
    assert read("name,x,y\n" + rows.replace(";", "\n"), **settings).y.tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize("footer", ["Mean,2.5,6.5\nSD,1.29,1.29\n", ",,\nMin,1,5\nMax,4,8\nMedian,2.5,6.5\n"])
def test_statistics_below_the_table_are_skipped(read, footer):
    assert read(f"name,x,y\na,1,5\na,2,6\nb,3,7\nb,4,8\n{footer}").y.tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize("footer", ["", "Total,8,19\n"])
def test_a_last_row_called_max_is_kept(read, footer):
    assert read(f"name,x,y\nAda,1,5\nBo,5,8\nMax,2,6\n{footer}").y.tolist() == [5, 8, 6]


def test_a_first_row_that_sums_every_column_is_skipped(read):
    rows = "".join(f"land {row},{row},{row * row}\n" for row in range(1, 8))
    assert read(f"name,x,y\nWorld,28,140\n{rows}").rows == 7


def test_a_lone_label_that_sums_its_neighbours_by_chance_is_kept(read):
    assert read("pass,y\nday,2\nday,2\nall week,4\nday,3\nday,5\n").rows == 5


def test_an_accent_past_the_detected_bytes_is_read_or_placed(read):
    text = "town,y\n" + "Kristiansand,1.5\n" * 300_000 + "Köln,2\n"
    assert read(text).columns[-1] == "town=Köln"
    assert read(text.encode("cp1252"), encoding="cp1252").columns[-1] == "town=Köln"
    with pytest.raises(ValueError, match=r"line 300002: this is not utf-8 text.*--encoding"):
        read(text.encode("cp1252"))


def test_an_unlabelled_row_of_totals_is_skipped(read):
    rows = "".join(f"{row},{row * row}\n" for row in range(1, 8))
    problem = read(f"x,y\n{rows}28,140\n")
    assert problem.rows == 7
    assert "Skipped as totals of other rows: row 9." in problem.notes
    assert read(f"x,y\n{rows}28,141\n").rows == 8


def test_subtotals_are_skipped(read):
    rows = "a,1\na,2\na Total,3\nb,5\nb,6\nb Total,11\nGrand Total,14\n"
    assert read(f"group,y\n{rows}").y.tolist() == [1, 2, 5, 6]


def test_a_last_value_that_is_the_sum_by_chance_is_kept(read):
    assert read("group,y\n" + "a,1\nb,1\n" * 15 + "a,30\n").rows == 31


@pytest.mark.parametrize("cells", [["1 000", "2 000", "3 500"], ["3 Jan 2024", "4 Feb 2024", "5 May 2024"]])
def test_spaces_in_every_row_are_not_separators(read, cells):
    assert read("x,y\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells))).y.tolist() == [0, 1, 2]


def test_a_label_called_total_is_kept(read):
    assert read("brand,y\nTotal,1\nShell,2\nShell,3\nTotal,4\n").rows == 4


@pytest.mark.parametrize("filler", [3, 500])
@pytest.mark.parametrize(
    ("line", "cause"),
    [("4,5", "2 fields"), ("4,5,1,234", "4 fields"), ('4,"5,6', "badly quoted"), ("a,b,y", "is not a number")],
)
def test_a_broken_row_is_named(read, filler, line, cause):
    with pytest.raises(ValueError, match=rf"row {3 * filler + 2}\b.*{cause}"):
        read(f"a,b,y\n{BODY * filler}{line}\n{BODY}")


def test_a_file_cut_short_is_an_error(read):
    with pytest.raises(ValueError, match="row 5: 2 fields"):
        read(f"a,b,y\n{BODY}8,1")
    with pytest.raises(ValueError, match="row 4: 2 fields"):
        read("town,b,y\nLyon,1,2\nLyon,3,4\nOslo,5")


def test_unquoted_decimal_commas_between_commas_are_an_error(read):
    with pytest.raises(ValueError, match="the header has 2 names but the rows have 3 fields"):
        read("x,y\n2000,2,5\n2001,3,5\n2002,4,25\n")


def test_columns_go_by_name_before_number(read):
    assert read(f"3,a,y\n{BODY}", target=3, header=1).y.tolist() == [1, 4, 7]
    assert read(f"y,Y,b\n{BODY}", target="Y").y.tolist() == [2, 5, 9]
    assert read(f"a,a,y\n{BODY}").columns == ("a (column 1)", "a (column 2)")


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("a,b,y\n", {}, "no rows of data"),
        (f"a,b,y\n{BODY}", {"target": None}, "--target. Its columns are: a, b, y"),
        (f"a,b,y\n{BODY}", {"drop": "c"}, 'no column "c"'),
        (f"a,b,y\n{BODY}", {"drop": "y"}, "is the target"),
        (f"a,b,y\n{BODY}", {"drop": [1, 2]}, "no feature left"),
        (f"a,b,y\n{BODY}", {"rows": 4}, "3 training rows, fewer than the 4"),
        (f"a,b,y\n{BODY}", {"test_size": 1}, "below 1"),
        (f"a,b,y\n{BODY}", {"encoding": "klingon"}, "no text encoding"),
        (f"a,b,y\n{BODY}", {"cond": 10}, "no setting 'cond'"),
        (f"y,y,a\n{BODY}", {}, "several columns"),
        (BODY, {}, "no header"),
        ('[{"x": 1, "y": 2}]', {}, "is JSON"),
        ("<!DOCTYPE html><p>Sign in", {}, "is a web page"),
        ("x,x=a,y\na,1,1\na,2,2\n", {}, "would be called x=a"),
        ("x,y\n1,1\n-1.7e308,2\n", {}, "row 3.*is not within"),
        ("a,y\n1,up\n2,down\n", {}, "holds labels"),
        ("a,y\n1,\n2,NA\n", {}, "has no values"),
        ("é,y\n1,2\n".encode("cp1252"), {"encoding": "utf-8"}, "is not utf-8 text"),
        (bytes(range(256)) * 4, {}, "does not look like text"),
        (pickle.dumps([1]), {}, "is a pickle"),
        (gzip.compress(BODY.encode())[:-9], {}, "cannot be unpacked"),
        (gzip.compress(BODY.encode())[:10] + b"\xff" * 40, {}, "cannot be unpacked"),
        (zipped(BODY, BODY), {}, "holds 2 files"),
        (b"PAR1 and no more PAR1", {}, "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", {}, "cannot be read as a workbook"),
    ],
)
def test_bad_input_gets_its_cause(read, content, settings, message):
    with pytest.raises(ValueError, match=message):
        read(content, **settings)


def test_encoding_and_separator_override_what_is_found(read):
    assert read("Площадь:y\n1:2\n3:4\n".encode("cp1251"), encoding="cp1251", separator=":").columns == ("Площадь",)


def test_several_sheets_are_asked_about(tmp_path):
    sheets = {"North": [["x", "y"], [1, 2], [3, 4]], "South": [["x", "y"], [1.234, 6], ["2.5", "8"]]}
    path = write_workbook(tmp_path / "book.xlsx", sheets)
    with pytest.raises(ValueError, match=r"North, South\. Pass --sheet"):
        lsqbench.load(path, target="y")
    for sheet in ("south", 2):
        problem = lsqbench.load(path, target="y", sheet=sheet, test_size=0, scale=False)
        assert (problem.X[:, 1].tolist(), problem.y.tolist()) == ([1.234, 2.5], [6, 8])


def test_sheets_that_cannot_hold_the_table_are_passed_over(tmp_path):
    sheets = {"Columns": [["y", "the price"]], "Costs": [["a", "b"], [7, 8]], "Sales": [["x", "y"], [1, 2], [3, 4]]}
    problem = lsqbench.load(write_workbook(tmp_path / "book.xlsx", sheets), target="y", test_size=0, scale=False)
    assert problem.y.tolist() == [2, 4]
    assert '"Sales"' in problem.notes[0]


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["town", "y"])
        sheet.write_column(1, 1, [1, 2, 3, 5])
        sheet.merge_range("A2:A3", "Lyon")
        sheet.merge_range("A4:A5", "Oslo")
    problem = lsqbench.load(tmp_path / "book.xlsx", target="y", test_size=0, scale=False, intercept=False)
    assert problem.X.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
