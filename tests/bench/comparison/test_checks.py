from dataclasses import replace

import numpy as np
import pytest
from fake_runs import NEW, OLD, SOLVERS, edited, fake_run, outcome

import lsqbench
from lsqbench.reports.wording import MISSING


@pytest.mark.parametrize(
    ("cells", "expected", "finding"),
    [
        ({"digits": 12.5}, "regressed", "1.5 digits fewer"),
        ({"digits": 13.2}, "passed", ""),
        ({"digits": 15.6}, "passed", "1.6 digits more"),
        ({"digits": 9.0, "digits_basis": "fitted"}, "inconclusive", "another basis"),
        ({"digits": np.nan}, "inconclusive", "accuracy not judged"),
        ({"status": "unverified", "digits": 0.0}, "inconclusive", "now unverified; accuracy not judged"),
        ({"peak_bytes": 6.5e7}, "regressed", "more memory"),
        ({"peak_bytes": 5.5e7}, "passed", ""),
        ({"peak_bytes": np.nan}, "passed", ""),
        ({"status": "not_converged", "message": "Ran out."}, "regressed", "now not_converged: Ran out."),
        ({"status": "error", "digits": np.nan, "message": "Boom"}, "regressed", "now error: Boom"),
        ({"status": "skipped", "skip_reason": "time_budget", "message": "Any words."}, "inconclusive", "time budget"),
        (
            {"status": "skipped", "skip_reason": "missing_solver", "message": "No time budget."},
            "regressed",
            "missing: No time budget.",
        ),
        ({"solver": "renamed"}, "regressed", "missing"),
    ],
)
def test_changes_in_one_case(cells, expected, finding):
    comparison = lsqbench.compare(OLD, edited(NEW, **cells))
    assert outcome(comparison) == expected
    assert finding in comparison.table["finding"][0] if finding else not comparison.table["finding"][0]
    assert not comparison.table["regressed"][1:].any()


@pytest.mark.parametrize("status", ["wrong", "error", "skipped"])
def test_what_was_already_broken_is_no_regression(status):
    old = edited(OLD, status=status, digits=np.nan)
    assert not lsqbench.compare(old, edited(NEW, status=status, digits=np.nan)).regressed
    assert outcome(lsqbench.compare(old, NEW)) == ("inconclusive" if status == "error" else "passed")


def failing(run, *solvers):
    """With every case of these solvers an error."""
    table = run.table.copy()
    table.loc[table["solver"].isin(solvers), ["status", "digits", "seconds"]] = "error", np.nan, np.nan
    return replace(run, table=table, samples=run.samples[~run.samples["solver"].isin(solvers)])


def without(run, solver):
    return replace(run, table=run.table[run.table["solver"] != solver])


@pytest.mark.parametrize(
    ("before", "after"), [(SOLVERS, SOLVERS), (SOLVERS, ()), (("a",), ("a",)), (("a",), ())], ids=str
)
def test_a_solver_that_the_baseline_never_measured_does_not_pass(before, after):
    comparison = lsqbench.compare(failing(OLD, *before), failing(NEW, *after))
    assert comparison.inconclusive
    assert "Take the last revision or run in which it works" in str(comparison)


def test_a_case_that_now_fails_does_not_show_its_old_digits_as_unchanged():
    comparison = lsqbench.compare(edited(OLD, digits=12.5), edited(NEW, status="error", digits=np.nan))
    assert f"12.5 -> {MISSING}" in str(comparison)


def test_a_known_failure_leaves_the_gate_usable():
    old, new = (edited(run, status="error", digits=np.nan) for run in (OLD, NEW))
    comparison = lsqbench.compare(old, new)
    assert comparison.passed
    assert str(comparison).endswith("No regression in 24 cases, of which 1 failed in both runs.")
    assert lsqbench.compare(failing(OLD, "a"), without(NEW, "a")).passed
    skipped = replace(NEW, table=NEW.table.assign(status="skipped"), samples=NEW.samples[:0])
    assert lsqbench.compare(failing(OLD, *SOLVERS), skipped).inconclusive


@pytest.mark.parametrize("status", ["error", "timeout", "wrong", "diverged", "failed", "inaccurate", "ok"])
def test_a_new_case_that_fails_is_no_pass(status):
    new, is_sound = edited(NEW, status=status), status in ("inaccurate", "ok")
    assert outcome(lsqbench.compare(without(OLD, "a"), new)) == ("passed" if is_sound else "regressed")
    assert outcome(lsqbench.compare(edited(OLD, status="skipped"), new)) == ("passed" if is_sound else "inconclusive")


@pytest.mark.parametrize(
    ("status", "expected"), [("ok", "inconclusive"), ("unverified", "inconclusive"), ("wrong", "regressed")]
)
def test_an_unverified_baseline_passes_nothing(status, expected):
    old = edited(OLD, status="unverified", digits=0.0)
    assert outcome(lsqbench.compare(old, edited(NEW, status=status, digits=0.0))) == expected


@pytest.mark.parametrize("facts", [{"sure_digits": 9.0, "rank": 2}, {"sure_digits": 16.0, "rank": 1}])
def test_digits_lost_to_another_reference_are_not_judged(facts):
    old = replace(OLD, problems=OLD.problems.assign(sure_digits=16.0, rank=2))
    assert lsqbench.compare(old, replace(edited(NEW, digits=9.0), problems=NEW.problems.assign(**facts))).inconclusive


def test_small_memory_is_within_the_allocators_noise():
    assert not lsqbench.compare(edited(OLD, peak_bytes=0), edited(NEW, peak_bytes=5e5)).regressed


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(None, 1e-4, "inconclusive"), (0.01, 1.0, "inconclusive"), (1e-4, 1e-3, "passed"), (1.0, None, "passed")],
)
def test_work_that_moves_into_a_set_up_does_not_pass_unseen(before, after, expected):
    comparison = lsqbench.compare(fake_run(0, setup_seconds=before), fake_run(1, setup_seconds=after))
    assert outcome(comparison) == expected


@pytest.mark.parametrize(
    ("cells", "measure"),
    [({"digits": 9.0}, "digits"), ({"peak_bytes": 5e8}, "memory"), ({"status": "wrong"}, "status")],
)
def test_a_sure_change_names_its_measure_in_either_direction(cells, measure):
    for runs in ((OLD, edited(NEW, **cells)), (edited(OLD, **cells), NEW)):
        assert [finding.measure for finding in lsqbench.compare(*runs).findings[0]] == [measure]
