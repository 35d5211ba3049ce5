"""Helpers that write a delimited file and read it back."""

from tests.support.files import write_file
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

CLEAN_CSV = "id,name,amount\nA,Doña,1.5\nB,b,2000\nC,c,-3\n"
CLEAN_VALUES = {"id": ["A", "B", "C"], "name": ["Doña", "b", "c"], "amount": [1.5, 2000, -3]}


def open_text(content, name="t.csv", identifiers=("id",), **options):
    return open_table(write_file(name, content), ReadOptions(identifiers=identifiers, **options))


def read_values(content, **options):
    """Return the values of each column by name, with the key `id` as text."""
    table = open_text(content, **options)
    return {
        name: (table.read_text(name) if name == "id" else table.read_column(name).values).to_list()
        for name in table.names
    }


def read_cells(cells, **options):
    """Return the column that is inferred from `cells`."""
    content = "id,v\n" + "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells))
    return open_text(content, **options).read_column("v")
