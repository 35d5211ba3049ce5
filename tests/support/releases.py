"""Writes releases of several small tables."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import polars as pl

from tests.support.vintages import NEW, OLD

SCALED = NEW.with_columns(pl.col("v") * 1000)
OLD_TABLES = {"good": OLD, "bad": OLD}
NEW_TABLES = {"good": NEW, "bad": SCALED}


def write_directory(name, tables, suffix="csv"):
    Path(name).mkdir(parents=True, exist_ok=True)
    for table_name, frame in tables.items():
        getattr(frame, f"write_{suffix}")(Path(name, f"{table_name}.{suffix}"))
    return name


def write_archive(name, tables):
    return shutil.make_archive(name, "zip", ".", write_directory(name, tables))


def write_workbook(name, tables):
    book = openpyxl.Workbook(write_only=True)
    for table_name, frame in tables.items():
        sheet = book.create_sheet(table_name)
        for row in (frame.columns, *frame.iter_rows()):
            sheet.append(row)
    book.save(f"{name}.xlsx")
    return f"{name}.xlsx"


def write_database(name, tables):
    with closing(sqlite3.connect(f"{name}.db")) as connection, connection:
        for table_name, frame in tables.items():
            connection.execute(f"CREATE TABLE {table_name} ({', '.join(frame.columns)})")
            connection.executemany(f"INSERT INTO {table_name} VALUES ({', '.join('?' * frame.width)})", frame.rows())
    return f"sqlite:///{name}.db"


def write_releases(old_tables=OLD_TABLES, new_tables=NEW_TABLES, write=write_directory):
    return write("old", old_tables), write("new", new_tables)


def get_verdicts(result):
    return [(name, table.verdict) for name, table in result.tables.items()]
