import io
import math
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from made_up import case, failed, field, run_of, sweeps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from lsqbench.reports.charts.export import export
from lsqbench.reports.looks import PAPER
from lsqbench.solvers.catalogue import SOLVERS
from lsqbench.summary.figures import fitted_exponents, pareto_front
from lsqbench.summary.findings import Findings
from lsqbench.summary.outline import run_document

LONG_NAME = "experiments/second_attempt.py:solve[momentum=true,tol=1e-10]"


def charts_of(run):
    return {chart.name: chart for chart in run_document(Findings(run)).charts}


def drawn(run, name, solver):
    """The curves and the marks of one solver within the axes."""
    prefix = f"solver.{Findings(run).looks[solver].key}."
    lines = [line for line in charts_of(run)[name].draw().axes[0].lines if (line.get_gid() or "").startswith(prefix)]
    marks = [line for line in lines if line.get_linestyle() == "None"]
    return [line for line in lines if line not in marks and line.get_linewidth() > 1], marks


def crowd():
    names = [*list(SOLVERS)[:14], LONG_NAME]
    cases = []
    for place, name in enumerate(names):
        cases += [case(name, rows * 1e-8 * 1.4**place, 16 - place, rows=rows) for rows in (100, 10_000, 1_000_000)]
        cases += [case(name, 1e-3 * 1.4**place, 16 - place, dataset=f"table-{number}.csv") for number in range(4)]
    return run_of(cases)


def test_each_chart_is_drawn_only_where_the_run_has_its_data():
    assert set(charts_of(run_of([case("qr", 1e-3)]))) == {"time"}
    assert set(charts_of(run_of([failed("qr")]))) == set()
    assert set(charts_of(sweeps())) == {
        *("time-rows", "time-cols", "time-cond", "digits-cond", "profile", "winners", "work-precision", "memory"),
        *("convergence-iterations", "convergence-passes", "convergence-seconds", "share-bandwidth", "share-gemm"),
    }
    assert "time-threads" in charts_of(run_of([*field(threads=1), *field(threads=2)]))


def test_the_exponent_is_that_of_the_large_sizes():
    cases = [case("qr", 1e-5 + 1e-12 * cols**2, cols=cols) for cols in (1, 10, 10**5, 10**6, 10**7)]
    table = run_of(cases).table
    assert fitted_exponents(table.assign(x=table["cols"]))["qr"] == pytest.approx(2, abs=0.001)


def test_the_pareto_front_is_what_no_other_case_dominates():
    generator = np.random.default_rng(0)
    points = list(zip(generator.random(40), generator.integers(0, 17, 40).astype(float), strict=True))
    table = run_of([case(str(number), *point) for number, point in enumerate(points)]).table
    expected = [a for a in points if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in points)]
    assert list(pareto_front(table)[["seconds", "digits"]].itertuples(index=False)) == sorted(expected)


def test_a_profile_keeps_failures_in_the_denominator():
    cases = [case("qr", 1.0, rows=rows) for rows in (10, 20, 30)] + [failed("qr", rows=40)]
    cases += [case("svd", 5.0, rows=10), case("svd", 0.1, 2.0, rows=20), failed("svd", rows=30), failed("svd", rows=40)]
    (winner,), _ = drawn(run_of(cases), "profile", "qr")
    (loser,), _ = drawn(run_of(cases), "profile", "svd")
    assert set(winner.get_ydata()) == {0.75}
    assert list(loser.get_ydata()) == [0, 0.25, 0.25]
    assert loser.get_xdata()[1] == pytest.approx(5, rel=0.02)


def test_wrong_and_failed_cases_are_marked_and_not_dropped():
    run = run_of([case("inv", 1e-3, rows=10), case("inv", 1e-2, 1.0, rows=100), failed("inv", "timeout", rows=1000)])
    _, marks = drawn(run, "time-rows", "inv")
    hollow = {x: line.get_markerfacecolor() == PAPER for line in marks for x in line.get_xdata()}
    assert hollow == {10: False, 100: True, 1000: True}


@pytest.mark.parametrize(("chart", "unlike"), [("time-cond", "machine"), ("digits-cond", "digits_basis")])
def test_no_curve_joins_unlike_machines_or_bases(chart, unlike):
    run = run_of([case("qr", 1e-3, cond=10.0**power, **{unlike: "ab"[power > 2]}) for power in (1, 2, 3, 4)])
    curves, _ = drawn(run, chart, "qr")
    assert [list(np.isfinite(curve.get_ydata())) for curve in curves] == [[1, 1, 0, 0], [0, 0, 1, 1]]


def test_a_sweep_over_unlike_machines_names_each_and_fits_no_exponent():
    run = run_of([case("qr", 1e-3, rows=10**power, machine="ab"[power % 2]) for power in (2, 3, 4, 5)])
    figure = charts_of(run)["time-rows"].draw()
    assert [text.get_text() for text in figure.axes[0].texts] == ["M1", "M2", "M1", "M2"]
    assert {"M1: machine a", "M2: machine b"} <= {text.get_text() for text in figure.texts}
    assert fitted_exponents(run.table.assign(x=run.table["rows"])) == {}


def test_the_guides_are_cond_and_its_square_times_eps():
    linear, squared = charts_of(sweeps())["digits-cond"].draw().axes[0].lines[:2]
    assert linear.get_ydata()[-1] == pytest.approx(-math.log10(1e10 * 2**-52))
    assert squared.get_ydata()[-1] == pytest.approx(-math.log10(1e20 * 2**-52))


def test_the_share_of_the_machine_is_its_least_time_over_the_solvers():
    run = run_of([case("qr", 0.088, rows=1_000_000, cols=10), case("qr", 0.05, rows=10_000, cols=500)])
    assert drawn(run, "share-bandwidth", "qr")[1][0].get_xdata() == pytest.approx([0.1])
    assert drawn(run, "share-gemm", "qr")[1][0].get_xdata() == pytest.approx([0.5])


def test_a_solver_looks_the_same_in_every_run_and_no_two_share_a_marker():
    looks = Findings(crowd()).looks
    assert Findings(run_of([case("mine", 1.0), case("qr", 1.0)])).looks["qr"] == looks["qr"]
    assert len({look.marker for look in looks.values()}) == 15


@pytest.mark.parametrize("name", ["time-rows", "profile", "work-precision", "memory", "digits-by-problem"])
def test_with_fifteen_solvers_no_text_overlaps_or_leaves_the_figure(name):
    chart = charts_of(crowd())[name]
    figures = []
    export(type(chart)(name, "", "", lambda: figures.append(chart.draw()) or figures[0]))
    (figure,), axes = figures, figures[0].axes[0]
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = [*figure.texts, *axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]
    with matplotlib.rc_context({"text.hinting": "none"}):
        boxes = [(text, text.get_window_extent(renderer).padded(-1)) for text in texts]
    assert [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())] == []
    level = [(text, box) for text, box in boxes if text.get_rotation() in (0, 90)]
    assert [(a, b) for (a, first), (b, second) in combinations(level, 2) if first.overlaps(second)] == []


def test_the_callers_matplotlib_settings_neither_matter_nor_change():
    chart = charts_of(run_of(field()))["time"]
    usual = export(chart, pdf=True)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "figure.facecolor": "black"}):
        assert export(chart, pdf=True) == usual
        assert matplotlib.rcParams["font.size"] == 30
    assert usual["pdf"].startswith(b"%PDF")
    assert Image.open(io.BytesIO(usual["png"])).convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_the_palette_of_a_png_keeps_pale_tints_apart():
    run = run_of([case("qr", 1.0, rows=10, cond=1.0), case("auto", 1.0, rows=20, cond=10.0)])
    pixels = np.asarray(Image.open(io.BytesIO(export(charts_of(run)["winners"])["png"])).convert("RGB"))
    for look in Findings(run).looks.values():
        tint = 255 * (0.8 + 0.2 * np.array(matplotlib.colors.to_rgb(look.colour)))
        assert (np.abs(pixels - tint).max(axis=2) < 5).sum() > 5000


def test_an_answer_short_of_the_digits_is_hollow_even_if_its_trace_goes_on_to_them():
    run = run_of([case("gd", 1e-3, 7.0, trace=[(1e-3, 7.0), (2e-3, 9.0)])])
    assert drawn(run, "time", "gd")[1][0].get_markerfacecolor() == PAPER
