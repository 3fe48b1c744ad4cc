"""Whole files: what surrounds the table changes nothing, and bad input gets its cause."""

import gzip
import pickle

import pytest
from saved_tables import BODY, BODY_X, BODY_Y, zipped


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
def test_titles_units_footers_and_padding_change_nothing(read, text):
    problem = read(text)
    assert (problem.X.tolist(), problem.y.tolist()) == (BODY_X, BODY_Y)
    assert [name.lower() for name in problem.columns] == ["a", "b"]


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
        ("a,y\n1,up\n2,down\n", {}, "holds categories"),
        ("a,y\n1,\n2,NA\n", {}, "has no values"),
        ("é,y\n1,2\n".encode("cp1252"), {"encoding": "utf-8"}, "is not utf-8 text"),
        (bytes(range(256)) * 4, {}, "does not look like text"),
        (pickle.dumps([1]), {}, "is a pickle"),
        (gzip.compress(BODY.encode(), mtime=0)[:-9], {}, "cannot be unpacked"),
        (gzip.compress(BODY.encode(), mtime=0)[:10] + b"\xff" * 40, {}, "cannot be unpacked"),
        (zipped(BODY, BODY), {}, "holds 2 files"),
        (b"PAR1 and no more PAR1", {}, "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", {}, "cannot be read as a workbook"),
    ],
)
def test_bad_input_gets_its_cause(read, content, settings, message):
    with pytest.raises(ValueError, match=message):
        read(content, **settings)
