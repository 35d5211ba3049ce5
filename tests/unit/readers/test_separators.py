"""Inference of the decimal separator across the columns of a table."""

import numpy as np
import pytest

from tests.support.text_files import open_text, read_values
from vintagecheck import InputError


def test_other_columns_resolve_ambiguous_separator():
    assert read_values("id;a;b;c\nx;349,183;1.200;2,5\n") == {"id": ["x"], "a": [349.183], "b": [1200], "c": [2.5]}


@pytest.mark.parametrize("grouped", [1369, 1390])
def test_integers_typed_with_and_without_grouping(grouped):
    content = f'id,pupils,staff\na,"{grouped:,}",8.5\nb,1500,9.5\nc,980,7.5\n'
    assert read_values(content)["pupils"] == [grouped, 1500, 980]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('id,v\na,"1,369"\nb,1500\nc,1700\n', "nothing in the file shows"),
        ('id,v\na,"1,234"\n', "line 2, column 'v'.*--decimal"),
        ("id;v\na;1.234\n", "--decimal"),
        ('id,ages,v\na,"1,2","12,500"\nb,"3,4",980\n', "columns disagree"),
    ],
)
def test_unresolved_separator_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_values(content)


@pytest.mark.parametrize(
    ("content", "separator"),
    [
        ("id;v\na;2,5\n", ","),
        ("id;v\na;1,234\nb;1500\n", ","),
        ("id;v\n1,5;2.5\n", "."),
        ('id,v\na,"1,234.5"\n', "."),
    ],
)
def test_manifest_is_independent_of_columns_read(content, separator):
    table = open_text(content)
    manifest = table.to_manifest()
    table.read_column("v")
    assert table.to_manifest() == manifest
    assert manifest["decimal"] == separator


def test_row_subset_uses_votes_of_all_rows():
    table = open_text("id;a;b\nx;1.200;3\ny;1.300;2,5\n")
    subset = table.select_rows(np.array([0]), "filtered").cache_columns(["a"])
    assert subset.read_column("a").values.to_list() == [1200]
