"""The HTML pages in Chromium, with long names."""

import re

import pytest

from tests.support.browser import DESKTOP_WIDTH, PHONE_WIDTH
from tests.support.pages import FAILING_BUCKET, LEVELS, PAGE_BUILDERS, VARIABLE, write_pages

LIST_OVERFLOWING_ELEMENTS = """() => [document.documentElement, ...document.querySelectorAll("section, .scroll")]
  .filter((element) => element.scrollWidth > element.clientWidth)
  .map((element) => element.outerHTML.slice(0, 200))"""
LIST_BROKEN_WORDS = """() => {
  const words = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const match of walker.currentNode.data.matchAll(/[a-z0-9]+/gi)) {
      const range = new Range();
      range.setStart(walker.currentNode, match.index);
      range.setEnd(walker.currentNode, match.index + match[0].length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) words.push(match[0]);
    }
  }
  return words;
}"""


@pytest.fixture(scope="module")
def page_directory(tmp_path_factory, browser):
    directory = tmp_path_factory.mktemp("pages")
    write_pages(directory)
    return directory


@pytest.fixture
def open_page(page_directory, visit):
    return lambda name, *arguments: visit(page_directory / f"{name}.html", *arguments)


def read_chart_traces(page, selector):
    """Wait until the first chart in `selector` is drawn, and return its y values by trace name."""
    chart = page.locator(f"{selector} .chart").first
    chart.scroll_into_view_if_needed()
    chart.locator(".main-svg").first.wait_for()
    return dict(
        chart.evaluate("(chart) => chart.data.map((trace) => [trace.name, trace.orientation ? trace.x : trace.y])")
    )


def iter_widths(page):
    """Yield PHONE_WIDTH, at which `page` was opened, then widen it. Resizing is much faster than reloading."""
    yield PHONE_WIDTH
    page.set_viewport_size(page.viewport_size | {"width": DESKTOP_WIDTH})
    page.evaluate("new Promise(requestAnimationFrame)")
    yield DESKTOP_WIDTH


@pytest.mark.parametrize("name", PAGE_BUILDERS)
def test_nothing_overflows_or_breaks_inside_a_word(open_page, name):
    page = open_page(name, PHONE_WIDTH)
    for link in page.locator("#summary a, #verdicts a").all()[:1] + page.locator("#grids .link").all():
        link.click()
    if page.locator(".chart").count():
        assert read_chart_traces(page, "main")
    for width in iter_widths(page):
        assert page.evaluate(LIST_OVERFLOWING_ELEMENTS) == [], width
        # A SHA-256 digest is wider than a phone, so it has to break.
        assert [word for word in page.evaluate(LIST_BROKEN_WORDS) if not re.fullmatch("[0-9a-f]{64}", word)] == []


@pytest.mark.parametrize(("name", "level"), [("compare", LEVELS[-1]), ("reconcile", FAILING_BUCKET)])
def test_the_worst_level_and_the_messages_are_visible(open_page, name, level):
    page = open_page(name, PHONE_WIDTH)
    for width in iter_widths(page):
        for element in (page.locator("#heat td.error").first, page.locator("#findings td.text").first):
            box = element.bounding_box()
            assert level in element.inner_text()
            assert 0 <= box["x"] < box["x"] + box["width"] <= width


def test_an_untested_level_is_not_green(open_page):
    page = open_page("compare")
    # The levels do not add up, so the roll-up is skipped below the first.
    for variable, expected in ((VARIABLE, ["untested", "partial"]), ("population", ["ok", "partial"])):
        cells = page.locator(f"#heat tr[data-variable='{variable}'] td")
        assert [cells.and_(page.get_by_title(level)).get_attribute("class") for level in LEVELS[:2]] == expected
    assert "not tested" in page.inner_text("#heat .legend")


def test_a_finding_lists_all_its_rows_and_consequences(open_page):
    page = open_page("compare")
    page.click("#summary a")
    page.click("#rows .more")
    assert len(set(page.locator("#rows tbody td:first-child").all_inner_texts())) == 150
    page.check("#consequences")
    related = page.locator("#finding .findings").last.locator("li p").all_inner_texts()
    assert any("the mean rose" in text for text in related)
    assert set(related) < set(page.locator("#findings td.text").all_inner_texts())


def test_back_and_links_to_a_variable(open_page):
    page = open_page("compare", DESKTOP_WIDTH, "#variable=population")
    assert page.inner_text("#detail h2") == "population"
    page.click(f"#heat tr[data-variable='{VARIABLE}_2'] a")
    page.locator("#detail h2", has_text=f"{VARIABLE}_2").wait_for()
    page.go_back()
    page.locator("#detail h2", has_text="population").wait_for()


def test_a_series_shows_old_new_and_the_expected_range_without_rounding(open_page):
    page = open_page("series", DESKTOP_WIDTH, "#finding=step")
    traces = read_chart_traces(page, "#finding")
    assert (traces["old"][-1], traces["new"][-1], traces["flagged"]) == (None, 5343.15, [5343.15])
    assert set(traces["expected range"]) == {4200, 4500, None}
    assert [row.locator("td").all_inner_texts()[1:] for row in page.locator("#rows tbody tr").all()] == [
        ["", "5343.15", "4343.06", "1000.09"],
        ["4343.06", "4343.15", "", "0.09"],
        ["2019", "2020", "", "1"],
    ]


def test_a_passing_trend_explains_an_earlier_outlier(open_page):
    page = open_page("trend")
    traces = read_chart_traces(page, "#detail")
    assert (traces["earlier outlier"], "flagged" in traces) == ([300], False)
    assert page.inner_text("h1").startswith("PASS")
    assert "not part of this verdict" in page.inner_text("#detail")
    assert "fail" not in page.inner_text("main")


def test_waves_chart_the_shares_of_answers(open_page):
    traces = read_chart_traces(open_page("waves", DESKTOP_WIDTH, "#variable=answer"), "#detail")
    assert (sum(traces["old"]), sum(traces["new"])) == pytest.approx((100, 100))
    assert (traces["old"][0], traces["new"][0]) == pytest.approx((25, 70), abs=5)


def test_validate_shows_its_rules_and_the_destination_of_rejected_rows(open_page, page_directory):
    page = open_page("validate")
    assert f"1 rejected row: written to {page_directory / 'rejected.csv'}." in page.inner_text("#destinations")
    assert [row.locator("td").all_inner_texts() for row in page.locator("#rules tbody tr").all()] == [
        [VARIABLE, "warning", "type: number; max: 5", "quarantine"],
        ["weight", "no finding", "type: number", "stop"],
        ["weights are small", "warning", "holds: weight < 9", "warn"],
        ["weights are positive", "no finding", "holds: weight > 0", "stop"],
        ["(whole table)", "no finding", "max_reject_rate: 0.5", "stop"],
    ]
