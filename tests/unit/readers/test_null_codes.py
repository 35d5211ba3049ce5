import polars as pl
import pytest

from vintagecheck.readers.column import infer_column
from vintagecheck.readers.declared import DeclaredColumn, parse_declared_column
from vintagecheck.readers.options import ReadOptions


@pytest.mark.parametrize(
    ("stored", "code"),
    [
        (pl.Series([2, -9]), "-9"),
        (pl.Series([2.0, -9.0]), " -9 "),
        (pl.Series([2, -99.9], dtype=pl.Float32), "-99.9"),
        (pl.Series(["2", "-9.0"]), "-9"),
        (pl.Series(["2", " refused "]), "refused"),
        (pl.Series(["2", "refused"], dtype=pl.Categorical), "refused"),
    ],
)
def test_null_option_and_contract_mask_same_cells(stored, code):
    inferred = infer_column(stored, ReadOptions(null=[code]), lambda _: ".")
    declaration = DeclaredColumn(type="number", null_codes={code: "no answer"})
    declared, counts = parse_declared_column(stored, declaration, ReadOptions(), lambda _: ".")
    assert inferred.values.to_list() == declared.values.to_list() == [2, None]
    assert (counts, len(inferred.bad_rows), len(declared.bad_rows)) == ({"no answer": 1}, 0, 0)
