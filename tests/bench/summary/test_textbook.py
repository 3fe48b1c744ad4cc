import math
import re
from dataclasses import replace

import numpy as np
import pytest
from made_up import case, failed, run_of

import lsqbench
from lsqbench.study.definition import read_study
from lsqbench.study.planning import plan
from lsqbench.summary.short_forms import verdict_lines
from lsqbench.summary.textbook import CLAIMS, many_features
from lsqbench.summary.textbook.methods import method_of

TEXTBOOK = {"name": "textbook", "digits": 8}


def descent(solver, pace, digits_a_step, most=16.0, **where):
    """A call for each of several tolerances. Their traces are ten times as fast, which must count for nothing."""
    calls = []
    for digits in (1, 2, 3, 4, 8, 10):
        seconds, kept = pace * digits / digits_a_step, min(most, digits)
        calls.append(case(f"{solver}[tol=1e-{digits}]", seconds, kept, trace=[(seconds / 10, kept)], **where))
    return calls


@pytest.mark.parametrize("label", ["gd[a=1]", "gd[tol=0.1,a=1]", "gd[a=1,tol=1e-05]"])
def test_a_method_is_a_solver_at_any_tolerance(label):
    assert method_of(label) == "gd[a=1]"


def test_the_study_has_the_solvers_that_each_claim_needs():
    solvers = {
        job.problem.groups[0]: {method_of(spec.label) for spec in job.solvers} for job in plan(read_study("textbook"))
    }
    for claim in CLAIMS:
        assert set(claim.methods) <= solvers[claim.study_group]


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [
        ([8, 2, 0.5], 200),
        ([0.5, 2, 0.5], 200),
        ([0.9, 0.5, 0.1], 25),
        ([8, 0.5, 1.5], math.inf),
        ([math.inf, math.inf, 0.5], 400),
        ([2, 2, math.nan], math.inf),
    ],
)
def test_the_crossover_is_where_descent_stays_ahead(ratios, expected):
    assert many_features.crossover([25, 100, 400], ratios) == pytest.approx(expected)


def test_the_crossover_moves_with_the_condition_and_the_digits(tmp_path):
    # Cholesky takes cols², and a digit of descent 25 * cond * cols.
    cases = []
    for cond in (2.0, 40.0):
        for cols in (10, 100, 1000):
            where = {"cols": cols, "cond": cond}
            cases += [case("cholesky", 1e-7 * cols**2, **where), *descent("gd", 25e-7 * cond * cols, 1, **where)]
    run = run_of(cases, {"groups": ["many features"]}, study=TEXTBOOK)
    lines = verdict_lines(run)
    assert lines[2].startswith("Claim 3 is true only when descent needs few steps: ")
    assert "from about 100 columns at best (cond 2, 2 digits), and not by 1,000 columns at worst (cond 40" in lines[2]
    assert all(lines[index].startswith(f"Claim {index + 1} is not tested") for index in (0, 1, 3))

    text = (lsqbench.report(run, out=tmp_path).parent / "report.md").read_text("utf-8")
    assert "| 2 | from about 100 columns | from about 400 columns |" in text
    assert "| 40 | not by 1,000 columns | not by 1,000 columns |" in text
    assert text.index("## Claim 3 is") < text.index("charts/crossover.svg") < text.index("### Why")
    assert "Andrew Ng" in text

    (ax,) = lsqbench.figures(run)["crossover"].axes
    rings = [line.get_xydata()[0] for line in ax.get_lines() if line.get_markerfacecolor() == "none"]
    np.testing.assert_allclose(rings, [[100, 1], [400, 1]])
    assert [text.get_text().strip() for text in ax.texts] == ["from about 100 columns"]


@pytest.mark.parametrize(("pace", "outcome"), [(1e-7, "true:"), (1.0, "false at these sizes:")])
def test_the_answer_on_many_features_follows_the_times_and_counts_momentum_as_descent(pace, outcome):
    cases = []
    for cols in (10, 100):
        cases += [case("cholesky", 1e-3, cols=cols), case("gd", 1.0, cols=cols)]
        cases.append(case("gd[momentum=true]", pace, cols=cols))
    assert verdict_lines(run_of(cases, {"groups": ["many features"]}, study=TEXTBOOK))[2].startswith(
        f"Claim 3 is {outcome}"
    )


def test_sgd_is_said_to_lead_only_up_to_the_digits_that_it_reaches(tmp_path):
    cases = [*descent("gd", 1e-3, 0.1), *descent("sgd", 2e-3, 1, most=3.0)]
    run = run_of(cases, {"groups": ["stochastic"]}, study=TEXTBOOK)
    answer = verdict_lines(run)[3]
    assert answer.startswith("Claim 4 is true only when 3 digits will do: ")
    assert "on 1 of 1 problem, up to 3 digits, and by as much as 5.0" in answer
    assert "sgd has 3.0 digits and gd 10.0" in answer
    text = (lsqbench.report(run, out=tmp_path).parent / "report.md").read_text("utf-8")
    assert re.search(r"(\| `sgd` 5.0. ){2}\| `gd` alone \| `gd` alone \|", text)


@pytest.mark.parametrize(("lead", "scatter", "outcome"), [(5, 100, "not settled"), (1.01, 1, "false here")])
def test_a_lead_of_sgd_that_noise_hides_does_not_refute_the_claim(lead, scatter, outcome):
    run = run_of([case("gd", lead * 1e-3), case("sgd", 1e-3, 2.5)], {"groups": ["stochastic"]}, study=TEXTBOOK)
    run.samples.loc[run.samples["solver"] == "gd", "seconds"] *= np.geomspace(1 / scatter, scatter, 9)
    assert verdict_lines(run)[3].startswith(f"Claim 4 is {outcome}: ")


def test_a_claim_whose_data_is_absent_says_how_to_get_it(tmp_path):
    absent = failed("auto", "skipped", "Run `lsqbench fetch`.", dataset="california")
    run = run_of([*descent("gd", 1e-3, 0.1), *descent("sgd", 2e-3, 1), absent], study=TEXTBOOK)
    run = replace(run, problems=run.problems.assign(groups=[["stochastic"], ["singular"]]))
    lsqbench.report(run, out=tmp_path)
    text = (tmp_path / "report.md").read_text("utf-8")
    assert text.index("Claim 2 is not tested") < text.index("Run `lsqbench fetch`.") < text.index("Claim 3")


def test_the_study_on_other_data_gets_an_ordinary_verdict():
    assert verdict_lines(replace(run_of([case("qr", 1e-3)]), study=TEXTBOOK))[0].startswith("Use qr")


def test_the_answers_on_the_housing_data(public_data, tmp_path):
    study = tmp_path / "textbook.toml"
    study.write_text(
        """
        rounds = 2
        [[data]]
        group = "closed form"
        name = "prices"
        scale = false
        solvers = ["pinv", "lstsq"]
        [[data]]
        group = "singular"
        name = "california"
        shuffle = [1, 2, 3]
        solvers = ["numpy-inv", "auto", { name = "gd", label = "textbook gd", gram = true }]
        """
    )
    run = lsqbench.run(study, out=tmp_path / "run")
    line, rank, *_ = verdict_lines(run)
    text = (tmp_path / "run/report.md").read_text("utf-8")
    assert line.startswith("Claim 1 is true only on paper")
    assert "0.799004 \N{MULTIPLICATION SIGN} year \N{MINUS SIGN} 1596.8738, which gives 12.3210 for 2014" in text
    pinv, lstsq = map(
        float, re.findall(r"pinv keep ([\d.]+) of 16 digits. The best solver, lstsq, keeps (\d+\.\d)", line)[0]
    )
    assert 6 < pinv < 11 < lstsq
    assert rank.startswith("Claim 2 is false: gradient descent and the normal equations fit equally well.")
    assert "14 columns and rank 13" in text
    assert "auto and textbook gd all give a test R² of 0.6394" in rank
    assert "squared error, is then 0.1767" in text
    for term in ("normal equations", "condition number", "rank"):
        assert re.search(rf"\b{term}\b", text).start() == text.index(f"**{term}**") + 2


def test_the_often_quoted_test_cost_comes_from_rescaling_the_test_targets(public_data):
    problem = lsqbench.load("california")
    predicted = problem.X_test @ np.linalg.lstsq(problem.X, problem.y)[0]
    rescaled = (problem.y_test - problem.y_test.mean()) / problem.y_test.std()
    assert np.mean((predicted - rescaled) ** 2) / 2 == pytest.approx(0.1803, abs=5e-5)
