"""Filtering, sorting, escaping and limits of the HTML pages."""

from pathlib import Path

import numpy as np
import polars as pl

import vintagecheck
from tests.support.reports import MARKUP, compare_demo, compare_with_markup, make_finding, make_result
from vintagecheck.store.database import Store


def test_filtering_by_exact_variable_and_sorting_by_severity(visit):
    make_result(
        make_finding("a", "info", "co2"),
        make_finding("b", "error", "co2", accepted="Rebased"),
        make_finding("c", "error", "co2"),
        make_finding("d", "warning", "co2"),
        make_finding("e", "error", "co2_per_capita"),
    ).write("r.html")
    page = visit("r.html")
    page.select_option("#variable-filter", "co2")
    page.focus("#findings th button:text('severity')")
    expected = ["error", "warning", "accepted", "info"]
    for order in (expected, expected[::-1]):
        # The second key press reaches the button only if it kept the focus.
        page.keyboard.press("Enter")
        assert page.locator("#findings tbody .tag").all_inner_texts() == order


def test_search_and_scatter_plot(visit):
    compare_demo().write("r.html")
    page = visit("r.html")
    page.fill("#search", "misaligned")
    assert page.locator("#findings tbody tr").count() == 1
    page.click("#heat a:text('EMPLOYED')")
    page.locator("#detail h2", has_text="EMPLOYED").wait_for()
    page.locator("#scatter").scroll_into_view_if_needed()
    page.locator("#scatter .trace").last.locator(".point").first.hover(force=True)
    assert "1407" in page.text_content("#scatter .hovertext")


def test_markup_stays_text(visit):
    result = compare_with_markup()
    result.write("r.html")
    page = visit("r.html")
    page.locator("#summary li", has_text="onerror").locator("a").click()
    assert MARKUP in page.text_content("#finding h2")
    assert page.text_content("#detail h2") == MARKUP
    assert page.locator("img").count() == 0
    assert "<img" not in result._repr_html_()


def test_a_page_of_600_broken_variables_stays_under_10_megabytes(visit):
    random = np.random.default_rng(0)
    columns = {f"v{index}": random.lognormal(5, 1, 600) for index in range(600)}
    old = pl.DataFrame({"id": range(600), "level": list("abcde") * 120} | columns)
    vintagecheck.compare(old, old.with_columns(pl.exclude("id", "level") * 1000), "id", "level").write("r.html")
    assert Path("r.html").stat().st_size < 10_000_000
    assert visit("r.html").locator("#heat tbody tr").count() == 600


def test_the_heat_map_keeps_every_flagged_level(visit):
    make_result(*(make_finding(str(index), level=f"bucket {index}") for index in range(300))).write("r.html")
    assert visit("r.html").locator("#heat td.error").count() == 300


def test_history_shows_every_run_and_finding_and_marks_accepted_ones(visit):
    errors = [make_finding(f"e{index}") for index in range(30)]
    result, store = make_result(*errors, make_finding("a", accepted="Rebased")), Store("runs.db")
    with store.transaction():
        for index in range(41):
            result.manifest["run_id"] = str(index)
            store.record_run(result, "nightly")
    history = vintagecheck.history("runs.db", last=40)
    assert "The last 15 are listed above" in repr(history)
    history.write("h.html")
    page = visit("h.html")
    assert page.locator("#verdicts .block").count() == 40
    assert "1 older run;" in page.inner_text("header")
    page.locator("#verdicts .block").first.click()
    assert "Accepted: Rebased" in page.inner_text("#run li:has(.accepted)")
    assert page.locator("#run .tag").all_inner_texts() == ["error"] * 30 + ["accepted"]
