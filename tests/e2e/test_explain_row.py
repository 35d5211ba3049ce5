"""`explain --row`."""

import pytest

from tests.support.files import DEMO, write_file

PAIR = ["explain", "old.csv", "new.csv", "--key", "state", "--key", "county", "--label", "name"]


@pytest.fixture(autouse=True)
def vintages(scratch_directory):
    write_file("old.csv", 'state,county,name,pop,gone\n48,001,Loving,80,x\n48,002,King,5,y\n9,"a, b",Tolland,7,z\n')
    write_file("new.csv", 'state,county,name,pop,extra\n9,"a, b",Tolland,7,1\n48,001,Loving,100,2\n50,003,Essex,3,4\n')


def split_lines(output):
    return [line.split() for line in output.out.splitlines()]


@pytest.mark.parametrize(
    "keys",
    [
        ["48,001"],
        ["48 | 001"],
        ["48,1"],
        ["48", "001"],
        ["COUNTY=001", "state=48"],
        ["Loving (state=48, county=001)"],
    ],
    ids=str,
)
def test_each_spelling_of_a_compound_key(cli, keys):
    output = cli(*PAIR, *(f"--row={key}" for key in keys))
    assert (output.code, output.out.splitlines()[0]) == (0, "Loving (state=48, county=001): in both vintages")
    for expected in (["pop", "80", "100", "+20", "(+25%)"], ["extra", "-", "2"], ["gone", "x", "-"]):
        assert expected in [words[: len(expected)] for words in split_lines(output)]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("state=9, county=a, b", "Tolland (state=9, county=a, b): in both"),
        ("48,002", "King (state=48, county=002): only in the old vintage"),
        ("50,003", "Essex (state=50, county=003): only in the new vintage"),
        ("state=48", "King"),
    ],
)
def test_row_status(cli, key, expected):
    assert expected in cli(*PAIR, "--row", key).out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--row", "1,2"], "Give --row 'state=VALUE, county=VALUE'"),
        ([], "either a VARIABLE or --row"),
        (["pop", "--row", "48,001"], "either a VARIABLE or --row"),
        (["--row", "48,001", "--no-examples"], "--no-examples rules out"),
    ],
)
def test_unusable_request(cli, arguments, expected):
    output = cli(*PAIR, *arguments)
    assert (output.code, expected in output.err, output.out) == (2, True, "")


def test_the_broken_cell_is_marked(cli):
    lines = split_lines(cli("explain", *DEMO, "--row", "1407"))
    assert [words[-1] for words in lines if words[:1] == ["EMPLOYED"]] == ["error"]
    assert "error" not in next(words for words in lines if words[:1] == ["POP"])
