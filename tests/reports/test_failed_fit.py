"""`lsqbench fit` with a solver that does not succeed."""

import json

import pytest

from lsqbench.cli import main

STOPS_EARLY = ["fit", "prices", "--solver", "gd[step=0.001]", "--no-scale", "--predict", "year=2014"]


def test_the_terminal_and_the_page_open_with_the_failure(tmp_path, capsys):
    assert main([*STOPS_EARLY, "--out", str(tmp_path)]) == 1
    out = capsys.readouterr().out
    assert out.startswith("The fit failed: gd[step=0.001] ended with the status diverged.")
    assert "Solved by" not in out
    assert "Predicted price" not in out
    for name in ("index.html", "report.md"):
        text = (tmp_path / name).read_text("utf-8")
        assert text.index("The fit failed: gd") < text.index("The change in")
        assert "Fitted on" not in text


def test_the_json_opens_with_the_status_and_holds_no_prediction(capsys):
    assert main([*STOPS_EARLY, "--json"]) == 1
    out, err = capsys.readouterr()
    document = json.loads(out)
    assert list(document)[:2] == ["status", "message"]
    assert document["status"] != "ok"
    assert document["prediction"] is None
    assert err.startswith("The fit failed")


@pytest.mark.parametrize(("solver", "status"), [("inv", 1), ("auto", 0)])
def test_a_refused_answer_is_a_failure(tmp_path, capsys, solver, status):
    table = tmp_path / "twins.csv"
    table.write_text("a,b,y\n" + "".join(f"{a},{2 * a},{a + a % 3}\n" for a in range(20)))
    assert main(["fit", str(table), "--target", "y", "--solver", solver, "--out", str(tmp_path / "out")]) == status
    assert capsys.readouterr().out.startswith("The fit failed: inv ended with the status refused.") == bool(status)
    assert ("The fit failed" in (tmp_path / "out/report.md").read_text("utf-8")) == bool(status)
