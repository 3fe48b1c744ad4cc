from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from cycler import cycler
from drawn import line_of, markers_of, pieces_of, texts_of
from made_up import AWKWARD_NAMES, case, failed, four_solvers, run_of, sweeps, ten_repeats
from matplotlib.colors import same_color
from matplotlib.figure import Figure

import lsqbench
from lsqbench.record import read_run

RECORD = Path(__file__).parents[2] / "records/v1"
RECORDED = read_run(RECORD)
SWEEPS = sweeps()
REPEATS = ten_repeats()
RESIDUALS = (0.0, 1e-6, 1.0)
GRID = run_of(
    [
        case(solver, 1e-3, 14 - power - 2 * index - lost, cond=10.0**power, settings={"residual": residual})
        for solver, lost in (("qr", 0), ("inv", 1))
        for power in (1, 4)
        for index, residual in enumerate(RESIDUALS)
    ]
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_figures_are_the_reports_charts_with_their_name_and_threshold(tmp_path):
    figures = lsqbench.figures(RECORD, digits=5)
    folder = lsqbench.report(RECORD, out=tmp_path).parent
    assert set(figures) == {file.stem for file in (folder / "charts").iterdir()}
    assert all(type(figure) is Figure for figure in figures.values())
    title = figures["ranking"].get_suptitle().replace("\N{NO-BREAK SPACE}", " ")
    assert title == "The solvers, best first\n2 problems; 5 digits required"


def test_they_follow_the_callers_settings_and_change_nothing_global(ax):
    settings = {
        "font.size": 17,
        "font.family": ["DejaVu Serif"],
        "lines.linewidth": 3.5,
        "figure.figsize": (9, 5),
        "axes.prop_cycle": cycler(color=["red", "green", "blue"]),
        "image.cmap": "magma",
    }
    with matplotlib.rc_context(settings):
        before = dict.copy(matplotlib.rcParams), plt.get_fignums()
        figure = lsqbench.figures(run_of([*four_solvers(rows=10), *four_solvers()]))["time-rows"]
        plotted = lsqbench.plot(SWEEPS, x="rows", y="seconds", cols=10, cond=10)
        lsqbench.heatmap(GRID, x="cond", y="residual", solver="qr", ax=ax)
        assert (dict.copy(matplotlib.rcParams), plt.get_fignums()) == before
    assert figure.get_figwidth() == 9
    assert ax.collections[-1].get_cmap().name == "magma"
    for axes in (figure.axes[0], plotted):
        assert (axes.xaxis.label.get_fontsize(), axes.xaxis.label.get_fontfamily()) == (17, ["DejaVu Serif"])
        assert (line_of(axes, "qr").get_linewidth(), line_of(axes, "qr").get_color()) == (3.5, "green")


def test_plot_draws_the_tables_values_on_the_callers_axes_beside_what_is_there(ax):
    (mine,) = ax.plot([10, 1e7], [1, 1], label="mine")
    assert lsqbench.plot(SWEEPS, x="rows", y="seconds", ax=ax, cols=10, cond=10, solver=["qr", "lstsq"]) is ax
    rows = np.array([100, 1000, 100_000, 1_000_000])
    np.testing.assert_allclose(line_of(ax, "qr").get_xydata(), np.column_stack([rows, 3e-8 * rows]))
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_title()) == ("log", "log", "synthetic, 10 columns, condition 10")
    assert mine in ax.get_lines()
    assert ax.get_xlim()[1] > 1e7
    assert legend_of(ax) == ["mine", "qr", "lstsq"]


def test_markers_are_hollow_below_the_digits_asked_for():
    ax = lsqbench.plot(SWEEPS, x="cond", y="digits", digits=10, rows=1000, cols=10)
    assert markers_of(ax, "qr") == {10: True, 1e3: True, 1e6: False, 1e10: False}


def test_of_several_sweeps_the_longest_is_drawn_and_named_with_a_warning():
    with pytest.warns(UserWarning, match="leaves out 6 other problems. To choose, filter by cols and cond") as warned:
        ax = lsqbench.plot(SWEEPS, x="rows", y="seconds")
    assert warned[0].filename == __file__
    assert ax.get_title() == "synthetic, 10 columns, condition 10"
    assert len(line_of(ax, "qr").get_xdata()) == 4


def test_a_setting_can_be_an_axis_with_its_zero_and_each_listed_value_gets_a_line():
    ax = lsqbench.plot(GRID, x="residual", y="digits", solver="qr", cond=[10, 1e4])
    assert pieces_of(ax, "qr, cond=10") == [list(zip(RESIDUALS, (13, 11, 9), strict=True))]
    assert pieces_of(ax, "qr, cond=10000") == [list(zip(RESIDUALS, (10, 8, 6), strict=True))]
    assert ax.get_xlim()[0] < 0


@pytest.mark.parametrize("x", ["iteration", "passes", "seconds"])
def test_a_column_of_the_traces_draws_the_iterates_of_one_problem(x):
    ax = lsqbench.plot(SWEEPS, x=x, y="digits", cond=1e3)
    trace = SWEEPS.traces[SWEEPS.traces["problem"].str.endswith("cond=1000.0]")]
    np.testing.assert_array_equal(line_of(ax, "gd").get_xydata(), trace[[x, "digits"]])
    assert line_of(ax, "qr").get_ydata()[0] == 12.5


def test_whole_calls_can_be_drawn_against_time_too():
    ax = lsqbench.plot(SWEEPS, x="seconds", y="digits", traces=False)
    assert len(markers_of(ax, "gd")) == SWEEPS.table.query("solver == 'gd'")["seconds"].nunique()


def band_of(ax, label):
    """Map each x to the ends of the shade that has a series' colour."""
    (shade,) = (patch for patch in ax.patches if same_color(patch.get_facecolor()[:3], line_of(ax, label).get_color()))
    corners = shade.get_xy()
    return {x: (corners[corners[:, 0] == x, 1].min(), corners[corners[:, 0] == x, 1].max()) for x in corners[:, 0]}


def test_errors_against_iterations_are_whole_on_a_linear_axis_with_direct_solvers_as_levels():
    rising = [(step, -3.0 * step) for step in range(1, 5)]
    run = run_of(
        [
            case("gd", 1.0, 0.0, trace=[(step, 1.0) for step in range(500)]),
            case("mine", 1.0, trace=rising),
            case("qr", 1.0, 15.0),
        ]
    )
    ax = lsqbench.plot(run, x="iteration", y="backward_error")
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")
    np.testing.assert_allclose(line_of(ax, "mine").get_ydata(), [1e3, 1e6, 1e9, 1e12])
    assert ax.get_ylim()[0] < 1e-15 < 1e12 < ax.get_ylim()[1]
    level = line_of(ax, "qr")
    (left, height), (right, _) = level.get_transform().transform(level.get_xydata())
    assert (left, right, height) == pytest.approx((ax.bbox.x0, ax.bbox.x1, ax.transData.transform((0, 1e-15))[1]))


def test_each_listed_problem_has_one_colour_for_its_trace_and_its_level():
    labels = {"cond": r"$\kappa$", "qr": "QR", "cond=1e6": "hard"}
    ax = lsqbench.plot(SWEEPS, x="iteration", y="forward_error", solver=["gd", "qr"], cond=[1e3, 1e6], labels=labels)
    assert legend_of(ax) == [r"gd, $\kappa$=1000", "gd, hard", r"QR, $\kappa$=1000", "QR, hard"]
    easy, hard, easy_level, hard_level = (line_of(ax, label) for label in legend_of(ax))
    assert easy.get_color() == easy_level.get_color() != hard.get_color() == hard_level.get_color()
    assert hard_level.get_ydata()[0] == pytest.approx(10**-9.5)


def test_repeats_are_one_line_of_medians_with_a_band():
    ax = lsqbench.plot(REPEATS, x="cond", y="digits")
    assert legend_of(ax) == ["mine[k=1]", "mine[k=2]", "qr", "not right"]
    assert pieces_of(ax, "mine[k=1]") == [[(10, 9.5), (1e3, 8.5)]]
    assert band_of(ax, "mine[k=1]") == {10: (5, 14), 1e3: (4, 13)}
    # Its median has the 8 digits, but too few of its repeats do.
    assert markers_of(ax, "mine[k=1]") == {10: False, 1e3: False}
    traces = lsqbench.plot(REPEATS, x="iteration", y="digits", cond=10)
    assert (line_of(traces, "mine[k=1]").get_ydata()[-1], band_of(traces, "mine[k=1]")[4]) == (9.5, (5, 14))
    one = lsqbench.plot(REPEATS, x="cond", y="digits", repeat=3)
    assert pieces_of(one, "mine[k=1]") == [[(10, 8), (1e3, 7)]]


@pytest.mark.parametrize(
    ("y", "label", "expected"),
    [
        ("restarts", "mine", [14.5, 24.5]),
        ("success_rate", "mine", [0.7, 0.9]),
        ("seconds", "mine (+ 30.0\N{NO-BREAK SPACE}ms set-up)", [1.45e-3, 2.9e-3]),
    ],
)
def test_a_solvers_setting_is_an_axis_on_which_other_solvers_are_levels(y, label, expected):
    ax = lsqbench.plot(REPEATS, x="k", y=y, cond=10)
    assert legend_of(ax)[0] == label
    assert ("qr" in legend_of(ax)) is (y != "restarts")
    np.testing.assert_allclose(line_of(ax, label).get_xydata(), np.column_stack([[1, 2], expected]))


def test_a_heatmap_over_a_solvers_setting_gives_the_share_of_the_repeats_that_are_right():
    ax = lsqbench.heatmap(REPEATS, x="k", y="cond", value="digits", solver="mine")
    np.testing.assert_array_equal(ax.collections[-1].get_array().reshape(2, 2), [[9.5, 11.5], [8.5, 10.5]])
    assert texts_of(ax)[:4] == ["(9.5)", "70% right", "11.5", "90% right"]


@pytest.mark.parametrize("name", RECORDED.table.columns)
def test_every_column_of_a_real_record_can_be_drawn_or_is_said_to_be_empty(name):
    run = RECORDED
    for columns in ({"x": name, "y": "slowdown"}, {"x": "problem", "y": name}):
        if run.table[name].isna().all():
            with pytest.raises(ValueError, match=f"has a value for {name}"):
                lsqbench.plot(run, traces=False, **columns)
        else:
            ax = lsqbench.plot(run, traces=False, **columns)
            assert any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in ax.get_lines())


def test_a_heatmap_has_each_value_in_its_cell_and_brackets_those_that_are_not_right(ax):
    assert lsqbench.heatmap(GRID, x="cond", y="residual", value="digits", solver="qr", ax=ax) is ax
    np.testing.assert_array_equal(ax.collections[-1].get_array().reshape(3, 2), [[13, 10], [11, 8], [9, 6]])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["10", "1e4"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0", "1e-6", "1"]
    assert {text.get_position(): text.get_text() for text in ax.texts}[1, 2] == "(6.0)"


def test_a_heatmap_gives_the_status_of_a_case_without_a_value():
    run = run_of([case("qr", 1e-3), failed("mine", "timeout")])
    assert texts_of(lsqbench.heatmap(run, x="solver", y="problem", value="slowdown"))[1] == "timeout"


def test_names_are_drawn_as_typed(ax):
    names = [name for name in AWKWARD_NAMES if name.isascii()]
    lsqbench.plot(run_of([case(name, 1e-3, dataset=r"$\nosuch$") for name in names]), x="dataset", y="seconds", ax=ax)
    ax.figure.draw_without_rendering()
    assert [label.replace(r"\$", "$") for label in legend_of(ax)] == names


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        ("plot", {"x": "row", "y": "seconds"}, "Did you mean 'rows'. Choose from: solver, .*residual.*iteration"),
        ("plot", {"x": "cond", "y": "digits", "condition": 10}, "Unknown column 'condition'.*Choose from: solver"),
        ("plot", {"x": "residual", "y": "digits", "cond": 5}, "No case has cond=5. .* cond is: 10, 10000"),
        ("plot", {"x": "cond", "y": "digits", "solver": []}, "at least one value"),
        ("plot", {"x": "iteration", "y": "peak_bytes"}, "traces have no column 'peak_bytes'. Choose from: iteration"),
        ("plot", {"x": "iteration", "y": "digits"}, "Only iterative solvers have one"),
        ("plot", {"x": "cond", "y": "digits", "digits": 17}, "digits must be"),
        ("plot", {"x": "cond", "y": "digits", "labels": {"conf": "c"}}, "key of labels 'conf'. Did you mean 'cond'"),
        ("plot", {"x": "cond", "y": "digits", "labels": {"cond": r"$\nosuch$"}}, "cannot set the label of cond"),
        ("plot", {"x": "cond", "y": "digits", "xscale": "ln"}, "Unknown xscale 'ln'"),
        ("heatmap", {"x": "cond", "y": "residual"}, "Pass solver= one of: qr, inv"),
        ("heatmap", {"x": "cond", "y": "residual", "solver": "svd"}, "solver is: qr, inv"),
        ("heatmap", {"x": "cond", "y": "residual", "solver": "qr", "value": "time"}, "Unknown column 'time'"),
    ],
)
def test_a_bad_choice_lists_the_good_ones_and_draws_nothing(ax, draw, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(lsqbench, draw)(GRID, ax=ax, **arguments)
    assert not ax.has_data()


def test_a_methods_label_reaches_its_swept_solvers_and_a_values_label_its_tick():
    labels = {"mine": "Mine", "k": "$k$", "cond=1e3": "hard"}
    ax = lsqbench.plot(REPEATS, x="cond", y="digits", labels=labels)
    assert legend_of(ax)[:2] == ["Mine, $k$=1", "Mine, $k$=2"]
    ax = lsqbench.heatmap(REPEATS, x="cond", y="solver", labels=labels)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["10", "hard"]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["Mine, $k$=1", "Mine, $k$=2", "qr"]
    assert "\nMine, $k$=2 & " in lsqbench.latex_table(REPEATS, rows="solver", values="digits", labels=labels, cond=10)


def test_a_solver_that_returns_no_such_number_is_not_shown_as_failed():
    ax = lsqbench.plot(REPEATS, x="cond", y="restarts")
    assert "qr" not in legend_of(ax)
    assert "no result" not in texts_of(ax)


def test_a_measure_is_not_taken_for_the_setting_of_its_name():
    cases = [case("qr", 1e-3, settings={"noise": level}, data_noise=level, noise=level / 50) for level in (1.0, 2.0)]
    run = run_of(cases, data_settings={"noise": "data_noise"})
    with pytest.warns(UserWarning, match="For the setting noise, write data_noise"):
        lsqbench.plot(run, x="noise", y="digits")
    with pytest.raises(ValueError, match="For the setting noise, write data_noise"):
        lsqbench.plot(run, x="rows", y="digits", noise=1)
    assert list(line_of(lsqbench.plot(run, x="data_noise", y="noise"), "qr").get_ydata()) == [0.02, 0.04]


def test_the_title_names_a_setting_that_the_legend_leaves_out():
    cases = [case(f"mine[j={j},k={k}]", 1e-3, j=j, k=k) for j in (1, 2) for k in (3, 4)]
    ax = lsqbench.plot(run_of(cases, solver_settings={"j": "j", "k": "k"}), x="j", y="digits", k=4)
    assert legend_of(ax) == ["mine"]
    assert ax.get_title().endswith(", k=4")


@pytest.mark.parametrize("x", ["iteration", "seconds"])
@pytest.mark.parametrize("y", ["forward_error", "excess_cost"])
def test_a_solver_that_failed_without_a_trace_is_named_beside_the_traces(x, y):
    cases = []
    for repeat in range(3):
        cases += [case("gd", 1.0, trace=[(1, 1.0), (2, 2.0)], repeat=repeat), failed("never", "crashed", repeat=repeat)]
        cases.append(failed("seldom", repeat=repeat) if repeat else case("seldom", 1.0, repeat=repeat))
    run = run_of(cases, study={"name": "made-up", "summary": "", "digits": 8, "timeout": 60.0, "repeats": 3})
    assert {"gd", "never (crashed)", "seldom (error)"} <= set(legend_of(lsqbench.plot(run, x=x, y=y, traces=True)))


def test_an_infinite_median_has_no_band_and_the_legend_says_that_it_has_no_line():
    cases = [
        failed("seldom", repeat=repeat, cond=cond) if repeat else case("seldom", 1.0, repeat=repeat, cond=cond)
        for repeat in range(3)
        for cond in (10.0, 100.0)
    ]
    cases += [case("qr", 1.0, repeat=repeat, cond=cond) for repeat in range(3) for cond in (10.0, 100.0)]
    run = run_of(cases, study={"name": "made-up", "summary": "", "digits": 8, "timeout": 60.0, "repeats": 3})
    ax = lsqbench.plot(run, x="cond", y="forward_error")
    assert len(ax.patches) == 1
    assert legend_of(ax)[:2] == ["seldom (no result)", "qr"]
