import pytest

from tests.support.reports import make_finding, make_result
from vintagecheck.reports.terminal import MAX_SCREEN_LINES, format_summary, format_summary_lines
from vintagecheck.reports.variable import format_table


def test_a_line_says_what_it_omits_even_if_its_message_is_truncated():
    consequences = [make_finding(f"c{index}", explained_by="a") for index in range(11)]
    result = make_result(make_finding("a", summary="word " * 300), make_finding("b", "warning"), *consequences)
    assert "(+1 warning in this variable; +11 related findings)" in format_summary(result)


@pytest.mark.parametrize("width", [40, 100])
def test_listed_and_omitted_findings_add_up_to_the_headline(width):
    findings = [make_finding(f"e{index}", variable=f"v{index}") for index in range(30)]
    findings += [make_finding(f"w{index}", "warning", f"other{index % 2}") for index in range(5)]
    lines = [text for text, _ in format_summary_lines(make_result(*findings), width)]
    listed_count = sum(line.startswith("error") for line in lines)
    assert lines[0] == "FAIL: 30 errors, 5 warnings"
    assert f"Not listed: {30 - listed_count} errors, 5 warnings. -o FILE lists them all." in lines
    assert len(lines) <= MAX_SCREEN_LINES


def test_a_table_does_not_round_old_and_new_values():
    assert format_table(["key", "old", "new"], [("a", 4343.06, 4343.15), ("b", 2019.0, None)]) == [
        "key      old      new",
        "a    4343.06  4343.15",
        "b       2019        -",
    ]
