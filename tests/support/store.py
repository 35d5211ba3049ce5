"""Reading the store that a test wrote."""

import sqlite3
from contextlib import closing


def query_store(statement):
    with closing(sqlite3.connect("s.db")) as store:
        return store.execute(statement).fetchall()
