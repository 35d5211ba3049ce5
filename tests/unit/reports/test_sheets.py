import io

import openpyxl

from vintagecheck.reports.sheets import PERCENT, STATISTIC, Column, create_workbook


def test_adjacent_columns_share_their_conditional_formats():
    columns = ["name", Column("a", PERCENT), Column("b", PERCENT), Column("c", STATISTIC), Column("d", PERCENT)]
    with create_workbook() as book:
        book.add_table("Table", columns, [("x", 0.1, 0.2, 3.0, 0.4)] * 3)
        sheet = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))["Table"]
    formulas = {str(entry.sqref): entry.rules[0].formula[0] for entry in sheet.conditional_formatting}
    assert formulas == {"B2:C4": "ISNUMBER(B2)", "D2:D4": "AND(ABS(D2)>=10000,D2=INT(D2))", "E2:E4": "ISNUMBER(E2)"}
