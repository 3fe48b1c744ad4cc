import pytest
from made_up import case, failed, run_of, ten_repeats

import lsqbench

REPEATS = ten_repeats()


def body_of(table):
    """The cells of each row, from the headings down."""
    return [line.removesuffix(r" \\").split(" & ") for line in table.splitlines() if line.endswith(r"\\")]


def test_a_table_has_the_rows_columns_and_labels_that_were_chosen():
    labels = {"cond": r"$\kappa$", "forward_error": "$e$", "mine": r"\textsc{Mine}"}
    table = lsqbench.latex_table(
        REPEATS, rows=["method", "k"], columns="cond", values=["digits", "forward_error"], labels=labels, repeat=0
    )
    assert body_of(table) == [
        ["", "", r"\multicolumn{2}{c}{$\kappa$ = 10}", r"\multicolumn{2}{c}{$\kappa$ = $10^{3}$}"],
        ["Method", "k", "Digits", "$e$", "Digits", "$e$"],
        [r"\textsc{Mine}", "1", "5.0", r"$1.0 \times 10^{-5}$", "4.0", r"$1.0 \times 10^{-4}$"],
        ["", "2", "7.0", r"$1.0 \times 10^{-7}$", "6.0", r"$1.0 \times 10^{-6}$"],
        ["qr", r"\textendash{}", "14.0", r"$1.0 \times 10^{-14}$", "13.0", r"$1.0 \times 10^{-13}$"],
    ]
    assert r"\cmidrule(lr){3-4} \cmidrule(lr){5-6}" in table


def test_repeats_give_the_median_and_on_request_the_band():
    table = lsqbench.latex_table(
        REPEATS,
        rows="cond",
        values=["digits", "success_rate"],
        spread=True,
        formats={"digits": ".2f"},
        solver="mine[k=1]",
    )
    assert body_of(table)[1] == ["10", "9.50 [5.00, 14.00]", r"70\%"]


def test_a_time_comes_with_its_set_up_and_is_marked_if_its_answer_is_not_right():
    run = run_of([case("mine", 1e-3, 2.0, setup_seconds=0.5), case("qr", 2e-3), failed("svd", "timeout")])
    table = lsqbench.latex_table(run, rows="rows", columns="solver", values="seconds", formats={"seconds": ".3f"})
    assert body_of(table) == [
        ["", r"\multicolumn{2}{c}{mine}", "qr", "svd"],
        ["Rows", "Time", "Set-up", "Time", "Time"],
        ["1,000", r"0.001\textsuperscript{\dag}", r"500\,ms\textsuperscript{\dag}", "0.002", "timeout"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": ()}, "several cases, which differ in: cond"),
        ({"values": "digts"}, "Did you mean 'digits'"),
        ({"values": "cond"}, "named twice"),
        ({"rows": "repeat"}, "filter by its number"),
        ({"repeat": 10}, "from 0 to 9"),
        ({"formats": {"digits": "{0.real}"}}, "The format of digits"),
        ({"labels": {"qr": "50% QR"}}, r"a bare %. Write \\%"),
        ({"labels": {"qr": "$x"}}, "without its partner"),
        ({"labels": {"qr": "$\theta$"}}, "Keep its backslashes"),
        ({"labels": {"QR": "x"}}, "Did you mean 'qr'"),
    ],
)
def test_a_bad_choice_is_an_error_with_the_way_out(arguments, message):
    with pytest.raises(ValueError, match=message):
        lsqbench.latex_table(REPEATS, **{"rows": "solver", "columns": "cond", "values": "digits"} | arguments)


def test_a_report_takes_its_tables_from_an_edited_study_and_removes_those_that_are_gone(tmp_path):
    study, run = tmp_path / "study.toml", run_of([failed("qr")])
    for name in ("first", "second"):
        study.write_text(f'[[table]]\nname = "{name}"\nrows = "solver"\nvalues = "status"')
        folder = lsqbench.report(run, out=tmp_path / "report", study=study).parent
    assert [file.name for file in folder.rglob("table-*")] == ["table-second.tex"]
    assert body_of((folder / "table-second.tex").read_text()) == [["Solver", "Status"], ["qr", "error"]]


def test_an_answer_of_nans_is_called_wrong_where_it_has_no_error():
    run = run_of([case("qr", 1.0), case("mine", 1.0, 0.0, status="wrong", forward_error=float("nan"))])
    assert body_of(lsqbench.latex_table(run, rows="solver", values="forward_error"))[-1] == ["mine", "wrong"]
