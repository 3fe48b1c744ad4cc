"""Each page's examples run from top to bottom in an empty folder. docs/contributing.md gives the rules."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest
from manual import PAGES, ROOT, blocks
from PIL import Image

from lsqbench.record import read_run

PAPER = "docs/paper.md"
ERRORS = ["forward_error", "residual_error", "backward_error"]
RUN = ("sh", "python")
# test_commands.py checks the first two kinds, and the last test below the third.
NOT_RUN = ("sh not-run", "yaml", "toml not-run")
# A reader's git knows who they are. The tests must not depend on this machine's settings, such as signing commits.
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
for role in ("AUTHOR", "COMMITTER"):
    GIT |= {f"GIT_{role}_NAME": "Reader", f"GIT_{role}_EMAIL": "reader@example.com"}


def execute(words, folder, status=0, **variables):
    """What a reader would see who has the package and has fetched no data."""
    env = {name: value for name, value in os.environ.items() if name != "LSQBENCH_DATA"} | GIT | variables
    env |= {"PATH": sysconfig.get_path("scripts") + os.pathsep + env["PATH"], "COLUMNS": "120"}
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == status, f"{words[-1]}\n{done.stdout}\n{done.stderr}"
    return (done.stderr if status else "") + done.stdout


def output_of(block, folder):
    if block.kind == "python":
        return execute([sys.executable, "-c", block.text], folder)
    return "".join(execute(["bash", "-o", "pipefail", "-c", line], folder, status_of(line)) for line in block.commands)


def status_of(command):
    stated = re.search(r"# exits (\d+)", command)
    return int(stated[1]) if stated else 0


def agrees(shown, output):
    """A line of `...` may stand for nothing, as where a warning appears only on a noisy machine."""
    lines = [" ".join(line.split()) for line in shown.splitlines() if line.strip()]
    patterns = ["(?: .*)?" if line == "..." else " " + re.escape(line).replace(r"\.\.\.", ".*") for line in lines]
    return re.fullmatch("".join(patterns), " " + " ".join(output.split())) is not None


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Use qr.\nRows: 28\n\nReport: a\n", True),
        ("Use qr.\nRows: 28\n\nToo noisy.\nReport: a\n", True),
        ("Use qr.\nRows: 280\nReport: a\n", False),
        ("Use qr.\nRows: 28\nReport: a\nMore\n", False),
        ("Use qr.\nReport: a\n", False),
    ],
)
def test_a_line_of_dots_stands_for_any_lines_or_none(output, expected):
    assert agrees("Use ...\nRows: 28\n...\nReport: a\n", output) == expected


def run_examples(page, folder):
    shutil.copytree(ROOT / "docs", folder / "docs")
    for block in blocks(page):
        if block.saved_as:
            (folder / block.saved_as).parent.mkdir(parents=True, exist_ok=True)
            (folder / block.saved_as).write_text(block.text, encoding="utf-8")
        elif block.kind in RUN:
            output = output_of(block, folder)
        elif block.kind == "text":
            assert agrees(block.text, output), f"{block.place} does not show what was printed:\n{output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != PAPER and any(block.kind in RUN for block in blocks(page))]
)
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path):
    run_examples(page, tmp_path)


def test_the_page_for_authors_draws_the_published_finding(tmp_path):
    run_examples(PAPER, tmp_path)

    plotting = next(block for block in blocks(PAPER) if "stability.pdf" in block.text)
    assert len([line for line in plotting.text.splitlines() if line]) <= 15
    with Image.open(tmp_path / "stability.png") as image:
        assert image.width / image.info["dpi"][0] < 3.5
    run = read_run(tmp_path / "stability")
    assert run.traces.groupby("problem")["iteration"].apply(list).tolist() == [list(range(81))] * 6
    # At its floor the method's error jumps about from one iterate to the next.
    floor = run.traces[run.traces["iteration"] > 70].groupby(["cond", "residual"])[ERRORS].median()
    over_qr = floor / run.table[run.table["solver"] == "QR"].set_index(["cond", "residual"])[ERRORS]
    assert (over_qr[["forward_error", "residual_error"]] < 100).all(axis=None)
    assert over_qr.loc[(1e10, 1e-3), "backward_error"] > 1e4
    assert (over_qr["backward_error"].drop((1e10, 1e-3)) < 100).all()
    assert run.traces["forward_error"].max() > 1e3


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_the_tests(page):
    found = blocks(page)
    runs = [block.kind in RUN and not block.saved_as for block in found]
    for index, block in enumerate(found):
        if block.saved_as:
            # A study file may be what names it.
            later = [other.text for other in found[index + 1 :] if other.kind in RUN or other.saved_as]
            assert any(block.saved_as in text for text in later), f"{block.place}: no example uses {block.saved_as}"
        elif block.kind == "text":
            assert runs[max(index - 1, 0)], f"{block.place}: a text block is the output of the example above it"
        else:
            assert block.kind in (*RUN, *NOT_RUN, "math", "mermaid"), (
                f"{block.place}: nothing tests a '{block.kind}' block"
            )


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks(page) if block.kind == "toml not-run"],
    ids=lambda block: block.place,
)
def test_an_entry_point_declared_as_shown_names_a_solver(block, tmp_path):
    ((group, points),) = tomllib.loads(block.text)["project"]["entry-points"].items()
    ((name, target),) = points.items()
    installed = tmp_path / "example-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: example\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")

    listing = execute(["bash", "-c", "lsqbench list"], tmp_path, PYTHONPATH=str(tmp_path))

    assert re.search(rf"^\s+{name}\s", listing, re.MULTILINE)
