import io
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from made_up import AWKWARD_NAMES
from PIL import Image

PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def browser(needs):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(chromium and find_spec("playwright"), "Playwright, and Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report offline. The test fails if the page asks for anything else, or logs an error."""
    complaints, contexts = [], []

    def open_page(folder, **options):
        address = (folder / "index.html").as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == address or complaints.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


def column(table, heading):
    index = table.locator("th").all_inner_texts().index(heading)
    return table.locator(f"tbody tr:visible td:nth-child({index + 1})").all_inner_texts()


def test_the_ranking_follows_the_digits_required(visit, sweeps_report):
    page = visit(sweeps_report)
    headline, ranking, cases = (
        page.locator(".prominent:visible"),
        page.locator("table").nth(1),
        page.locator(".searchable"),
    )
    page.get_by_label("Filter the rows").fill("cond 1e6")
    assert column(ranking, "Fastest")[-3:] == ["cholesky", "qr", "none"]
    assert column(cases, "Place") == ["", "1", "2", ""]

    page.get_by_label("Digits required").first.select_option("3")
    assert "with 3 correct digits, use qr: it is right on all 10 problems" in headline.inner_text()
    assert column(ranking, "Fastest")[-3:] == ["cholesky", "cholesky", "qr"]
    assert column(cases, "Place") == ["1", "2", "3", ""]

    page.get_by_label("Digits required").last.select_option("16")
    assert "no winner" in headline.inner_text()
    assert page.get_by_label("Digits required").first.input_value() == "16"


def test_the_charts_follow_the_digits_required(visit, sweeps_report):
    page = visit(sweeps_report)

    def texts(chart):
        return page.locator(f"#{chart} text:visible").all_text_contents()

    def filled_marks(chart):
        return page.locator(f"#{chart} use:visible").evaluate_all(
            "marks => marks.filter(mark => getComputedStyle(mark).fill != 'rgb(255, 255, 255)').length"
        )

    assert (texts("winners").count("none"), "not right to 8 digits" in texts("digits-cond")) == (1, True)
    before = filled_marks("digits-cond")
    page.get_by_label("Digits required").first.select_option("3")
    assert (texts("winners").count("none"), "not right to 8 digits" in texts("digits-cond")) == (0, False)
    # cholesky at condition 1e6, and qr and lstsq at 1e10.
    assert filled_marks("digits-cond") == before + 3


@pytest.mark.parametrize("chart", ["digits-cond", "winners", "memory"])
def test_a_browser_draws_the_svg_as_matplotlib_drew_the_png(browser, sweeps_report, chart):
    png = Image.open(sweeps_report / f"charts/{chart}.png").convert("RGB")
    with browser.new_context(offline=True, device_scale_factor=200 / 96) as context:
        page = context.new_page()
        page.goto((sweeps_report / f"charts/{chart}.svg").as_uri())
        shot = Image.open(io.BytesIO(page.locator("svg").screenshot())).convert("RGB")
    coarse = (np.asarray(picture.resize((40, 32), Image.Resampling.BOX), float).ravel() for picture in (png, shot))
    assert np.corrcoef(*coarse)[0, 1] > 0.9


def test_a_table_sorts_by_value_across_units_with_blanks_last(visit, sweeps_report):
    ranking = visit(sweeps_report).locator("table").nth(1)
    ranking.get_by_role("button", name="Time").click()
    times = [text.replace("\N{NO-BREAK SPACE}", " ") for text in column(ranking, "Time")]
    assert times[:3] + times[-2:] == ["400 ns", "1.00 µs", "10.0 µs", "25.0 ms", ""]
    ranking.get_by_role("button", name="Time").press("Enter")
    assert column(ranking, "Problem")[0].endswith("500, cond 10")
    assert column(ranking, "Time")[-1] == ""


def test_the_filter_needs_every_word_and_counts_the_rows(visit, sweeps_report):
    page = visit(sweeps_report)
    page.get_by_label("Filter the rows").fill("GD not_converged")
    assert column(page.locator(".searchable"), "Solver") == ["gd"] * 3
    assert page.locator("output").inner_text() == "3 of 40 rows"


def test_the_verdict_and_the_charts_need_no_script(visit, sweeps_report):
    page = visit(sweeps_report, java_script_enabled=False)
    assert "with 8 correct digits" in page.locator(".prominent:visible").inner_text()
    assert page.locator("figure svg:visible").count() == 13


def test_a_phone_never_scrolls_sideways_and_opens_on_the_verdict(visit, sweeps_report, awkward_report):
    for folder in (sweeps_report, awkward_report):
        page = visit(folder, viewport=PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        headline = page.locator(".prominent:visible").bounding_box()
        assert headline["y"] + headline["height"] < PHONE["height"]


def test_charts_turn_dark_with_the_page_but_print_on_white(visit, sweeps_report):
    page = visit(sweeps_report, color_scheme="dark")

    def brightness(selector, part):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{part}")
        return min(int(level) for level in colour[4:-1].split(","))

    assert brightness("body", "backgroundColor") < 40 > brightness("figure svg > rect", "fill")
    assert brightness("figure svg text", "fill") > 200
    page.emulate_media(media="print")
    assert brightness("body", "backgroundColor") == 255 == brightness("figure svg > rect", "fill")
    assert brightness("figure svg text", "fill") < 60


def test_pointing_at_a_solver_brings_it_forward(visit, sweeps_report):
    chart = visit(sweeps_report).locator("#time-rows")
    chart.locator("text", has_text="qr (").hover()
    assert chart.locator("text.faint, .faint text").all_text_contents() == [
        "cholesky (1.00)",
        "lstsq (1.00)",
        "gd (1.00)",
    ]


def test_users_text_stays_text(visit, awkward_report):
    page = visit(awkward_report)
    assert column(page.locator(".searchable"), "Solver") == [*AWKWARD_NAMES, "broken"]
    assert "".join(AWKWARD_NAMES[:3]) in page.title()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_the_page_ends_with_the_machine_the_method_and_the_command(visit, sweeps_report):
    machine, method, command = visit(sweeps_report).locator("section").all_inner_texts()[-3:]
    assert "Test CPU" in machine
    assert "numpy 2.0.0" in machine
    assert "within 3%" in method
    assert "lsqbench run made-up.toml" in command
