import pytest

import vintagecheck
from tests.support.files import write_file


@pytest.mark.parametrize(
    ("old_cells", "new_cells", "expected"),
    [
        pytest.param("01001 02005 48301", "1001 2005 48301", [("error", 2)], id="lost"),
        pytest.param("01001 02005 48301", "1001.0 2005.0 48301.0", [("error", 2)], id="floats"),
        pytest.param("01 02 11", "1 2 11", [("warning", 2)], id="months"),
        pytest.param("1001 2005 48301", "01001 02005 48301", [], id="restored"),
        pytest.param("01001 02005 48301", "01001 12005 48301", [], id="recoded"),
    ],
)
def test_lost_padding(old_cells, new_cells, expected):
    old, new = (
        write_file(name, "id,area\n" + "".join(f"k{row},{cell}\n" for row, cell in enumerate(cells.split())))
        for name, cells in (("old.csv", old_cells), ("new.csv", new_cells))
    )
    findings = vintagecheck.compare(old, new, "id", check="lost_padding").findings
    assert [(finding.severity, finding.count) for finding in findings] == expected
