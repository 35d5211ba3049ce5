"""Citing the rows of one table by their line numbers."""

import polars as pl

from vintagecheck.metrics.evidence import MAX_EXAMPLES, Evidence, to_report_cells
from vintagecheck.model.arrays import Ints
from vintagecheck.model.finding import Example, OffendingRows
from vintagecheck.model.formatting import format_list
from vintagecheck.readers.column import to_text
from vintagecheck.readers.table import Table

MAX_LISTED_CELLS = 3
MAX_CELL_LENGTH = 40
MAX_LISTED_LINES = 5


def cite_lines(table: Table, keys: list[str], rows: Ints, column: str | None = None) -> Evidence:
    """Evidence from `rows` of `table`, with the cells of `column` as stored."""

    def collect_rows(selected_rows: Ints = rows) -> OffendingRows:
        key_cells = (to_text(cells.gather(selected_rows)).fill_null("") for cells in table.get_stored_columns(keys))
        labels = {f"k{index}": cells for index, cells in enumerate(key_cells)}
        frame = pl.DataFrame(labels or {"k0": [f"line {table.get_line_number(row)}" for row in selected_rows.tolist()]})
        cells = None if column is None else table.get_stored_columns([column])[0].gather(selected_rows)
        return OffendingRows(frame, keys or ["line"], new=cells)

    first_rows = collect_rows(rows[:MAX_EXAMPLES])
    cells = [None] * first_rows.keys.height if first_rows.new is None else to_report_cells(first_rows.new)
    examples = tuple(
        Example(dict(zip(keys, key, strict=False)), new=cell, line=table.get_line_number(int(row)))
        for row, key, cell in zip(rows, first_rows.keys.iter_rows(), cells, strict=False)
    )
    detail = f"{'; '.join(map(_format_example, examples[:MAX_LISTED_CELLS]))}." if keys or column else ""
    return {"count": len(rows), "examples": examples, "rows": collect_rows, "detail": detail}


def _format_example(example: Example) -> str:
    label = example.label or "(empty key)"
    return label if example.new is None else f"{label} has {str(example.new)[:MAX_CELL_LENGTH]!r}"


def format_line_numbers(table: Table, rows: Ints) -> str:
    noun = "row" if table.lines is None else "line"
    numbers = format_list([table.get_line_number(row) for row in rows[:MAX_LISTED_LINES].tolist()], MAX_LISTED_LINES)
    return f"{noun}{'s' * (len(rows) > 1)} {numbers}{', ...' * (len(rows) > MAX_LISTED_LINES)}"
