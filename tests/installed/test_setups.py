"""`make test-setups`: other ways and places to install. Each test builds an environment and compiles every solver."""

import json
import shutil
import subprocess
import tomllib

import pytest
from installing import ROOT, check_default_study, check_report, install, output

STUDY = """
solvers = ["auto", "inv", "pinv", "cholesky", "lstsq", "qr", "svd", "gd", "sgd", "svrg", "lsqr", "sketch"]
rounds = 2

[[data]]
name = "synthetic"
rows = [100, 3000]
cond = 3

[[data]]
name = "sparse"
rows = 500
cols = 20
density = 0.2

[[data]]
name = "prices"

[[data]]
name = "ames"
rows = 700
solvers = ["auto", "svd"]
"""


def check_it_works(installation, **variables):
    (installation.work / "study.toml").write_text(STUDY)
    installation.run("lsqbench", "run", "study.toml", "--out", "run", **variables)
    cases = check_report(installation.work / "run")
    assert {case["status"] for case in cases if case["dataset"] in ("synthetic", "sparse")} == {"ok"}

    fit = installation.run("lsqbench", "fit", "prices", "--predict", "year=2014", "--json", **variables)
    assert json.loads(fit)["prediction"] == pytest.approx(12.3210, abs=5e-5)

    (installation.work / "test_qr.py").write_text("def test_qr(lsq_benchmark):\n    lsq_benchmark('qr', rows=100)\n")
    assert "1 passed" in installation.run("pytest", "--benchmark-max-time=0.01", **variables)


def test_from_a_git_url(source, folder):
    check_default_study(install(folder, f"git+{source.as_uri()}"))


@pytest.mark.parametrize("home", ["writable", "locked"])
def test_read_only(wheel, folder, home):
    installation = install(folder, wheel)
    for locked in [installation.venv] if home == "writable" else [installation.venv, installation.home]:
        output("chmod", "-R", "a-w", locked)
        with pytest.raises(AssertionError, match="Permission denied"):
            installation.run("touch", locked / "probe")

    check_it_works(installation)

    assert not any(installation.venv.rglob("*.nbi"))
    assert any(installation.home.rglob("*.nbi")) == (home == "writable")


def test_beside_hugging_faces_datasets(wheel, folder):
    installation = install(folder, "datasets", wheel)

    check_it_works(installation)

    both = """
import datasets, lsqbench
table = datasets.Dataset.from_dict({"x": [1, 2, 3, 4], "y": [5, 7, 9, 11]})
print(round(lsqbench.fit(table.to_pandas(), target="y", test_size=0).coefficients["x"], 9))
"""
    assert installation.python(both) == "2.0"


@pytest.mark.parametrize("name", ["python3.11", "python3.13"])
def test_on_another_python(wheel, folder, name):
    # A version manager's shim is on the PATH even where it has no such Python to run.
    if not shutil.which(name) or subprocess.run([name, "--version"], capture_output=True).returncode:
        pytest.skip(f"needs {name} on the PATH")
    installation = install(folder, wheel, python=name)

    assert installation.python("import sys; print('python%d.%d' % sys.version_info[:2])") == name
    check_it_works(installation)


def test_compiled_for_a_generic_cpu(wheel, folder):
    installation = install(folder, wheel)

    check_it_works(installation, NUMBA_CPU_NAME="generic")

    indexes = list(installation.venv.rglob("*.nbi"))
    assert indexes
    assert all(b"generic" in index.read_bytes() for index in indexes)


def test_with_the_lowest_declared_dependencies(wheel, folder):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all(">=" in requirement for requirement in declared)

    check_it_works(install(folder, wheel, *(requirement.replace(">=", "==") for requirement in declared)))
