"""What a record lets a later run reuse."""

from dataclasses import replace

import pytest

from lsqbench import machine
from lsqbench.measure.cases import Result
from lsqbench.plan.fingerprints import machine_name
from lsqbench.plan.planning import plan
from lsqbench.plan.study import make_study
from lsqbench.store.recording import Origin, Recorder


def job_of(solver="qr", **options):
    return plan(make_study(None, {"solver": solver}, {"data": "synthetic"}, **options))[0]


def reused_after(folder, later, status="ok", machine="here", fresh=False):
    with Recorder(folder) as recorder:
        recorder.begin([job_of()], ["here"], False)
        recorder.add_result(job_of(), Result("solver", {"status": status, "message": ""}), Origin("here"))
    with Recorder(folder) as recorder:
        return bool(recorder.begin([later], [machine], fresh))


@pytest.mark.parametrize(("status", "reused"), [("ok", True), ("timeout", True), ("error", False), ("skipped", False)])
def test_an_unchanged_case_is_reused_unless_it_is_worth_another_try(tmp_path, status, reused):
    assert reused_after(tmp_path, job_of(), status) is reused


@pytest.mark.parametrize(
    "later",
    [
        job_of("svd"),
        job_of("qr[a=1]"),
        job_of(digits=5),
        job_of(timeout=5),
        replace(job_of(), recipe=replace(job_of().recipe, fingerprint="other data")),
    ],
)
def test_a_changed_solver_setting_or_problem_is_measured_again(tmp_path, later):
    assert not reused_after(tmp_path, later)


def test_another_machine_or_fresh_reuses_nothing(tmp_path):
    assert not reused_after(tmp_path, job_of(), machine="there")
    assert not reused_after(tmp_path, job_of(), fresh=True)


def test_a_new_library_version_makes_another_machine_but_a_loaded_pool_does_not():
    here = machine.describe()
    assert machine_name(here) == machine_name(here | {"pools": []})
    assert machine_name(here) != machine_name(here | {"libraries": here["libraries"] | {"numpy": "0.1"}})
