import pytest

from tests.support.reports import make_finding, make_result
from vintagecheck.model.finding import Example
from vintagecheck.reports.annotations import format_github_annotations

EVIDENCE = {"summary": "Up 5%.", "detail": "k1 is 7.", "examples": (Example({"id": "k1"}, line=12),)}


@pytest.mark.parametrize(
    ("fields", "show_examples", "expected"),
    [
        (EVIDENCE, False, ["::error file=new.csv,line=12,title=vintagecheck scaled::Up 5%25."]),
        (EVIDENCE, True, ["::error file=new.csv,line=12,title=vintagecheck scaled::Up 5%25. k1 is 7."]),
        (EVIDENCE | {"side": "old"}, False, ["::error file=old.csv,line=12,title=vintagecheck scaled::Up 5%25."]),
        (
            {"summary": "a\r\n::stop-commands::x", "check": "a,b::c"},
            False,
            ["::error file=new.csv,title=vintagecheck a%2Cb%3A%3Ac::a\ufffd%0A::stop-commands::x"],
        ),
        ({"severity": "warning"}, False, []),
        ({"accepted": "Rebased"}, False, []),
        ({"explained_by": "b"}, False, []),
    ],
)
def test_annotation_lines(fields, show_examples, expected):
    assert format_github_annotations(make_result(make_finding("a", **fields)), show_examples) == expected


@pytest.mark.parametrize("source", [{"name": "https://example.test/a.csv"}, {"format": "sql"}])
def test_an_input_that_is_no_local_file_has_no_location(source):
    result = make_result(make_finding("a", **EVIDENCE))
    result.manifest["inputs"]["new"] |= source
    assert format_github_annotations(result, False) == ["::error title=vintagecheck scaled::Up 5%25."]


def test_findings_past_the_display_limit_are_counted():
    lines = format_github_annotations(make_result(*(make_finding(str(index)) for index in range(25))), False)
    assert len(lines) == 10
    assert "Not annotated: 16 findings." in lines[-1]
