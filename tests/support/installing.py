"""lsqbench installed as a user installs it, and run without the checkout, the caller's settings or a network."""

import csv
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
AS_ROOT = sys.platform == "linux" and os.geteuid() == 0
# A network namespace of its own has no interface that is up. Only root may make one outside a user namespace.
OFFLINE = ["unshare", "--net"] if AS_ROOT else ["unshare", "--net", "--map-current-user"]
# Root passes over file permissions only by its capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if AS_ROOT else []
FAULTS = {"error", "crashed", "timeout", "out_of_memory"}


def output(*words, **options):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def project_files():
    """What a commit of the working tree would hold."""
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    return [name for name in listed if (ROOT / name).is_file()]


@dataclass(frozen=True)
class Installation:
    venv: Path
    home: Path
    work: Path

    def run(self, *words, **variables):
        path = os.pathsep.join([str(self.venv / "bin"), os.environ["PATH"]])
        env = {"PATH": path, "HOME": str(self.home), "LANG": "C.UTF-8", **variables}
        return output(*OFFLINE, *UNPRIVILEGED, *words, cwd=self.work, env=env)

    def python(self, code, **variables):
        return self.run("python", "-c", code, **variables).strip()


def install(folder, *requirements, python=sys.executable):
    installation = Installation(folder / "venv", folder / "home", folder / "work")
    installation.home.mkdir()
    installation.work.mkdir()
    output(python, "-m", "venv", "--without-pip", installation.venv)
    output(sys.executable, "-m", "pip", "--python", installation.venv, "install", *requirements, cwd=folder)
    return installation


def check_report(folder):
    """A full report, in which no solver broke and `auto` is right on the housing data that the package holds."""
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    assert [case for case in cases if case["status"] in FAULTS] == []

    by_auto = [case for case in cases if case["solver"] == "auto" and case["dataset"] != "california"]
    assert {"prices", "ames"} <= {case["dataset"] for case in by_auto}
    assert [case for case in by_auto if case["status"] != "ok" or float(case["digits"]) < 12] == []

    for name in ("index.html", "report.md", "summary.tex"):
        assert "ames" in (folder / name).read_text(encoding="utf-8")
    assert (folder / "run.sqlite").is_file()
    for kind in ("svg", "png"):
        assert list(folder.glob(f"charts/predicted*.{kind}"))
    return cases


def check_default_study(installation):
    printed = installation.run("lsqbench", "run")

    (folder,) = installation.work.glob("reports/generated/default-*")
    assert f"{folder.name}/index.html" in printed
    absent = [case for case in check_report(folder) if case["dataset"] == "california"]
    assert absent
    assert all(case["status"] == "skipped" and "lsqbench fetch" in case["message"] for case in absent)
