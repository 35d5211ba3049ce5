"""PostgreSQL dates that Python cannot represent: `infinity`, years BC and years after 9999."""

from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format


class _DateOrTextLoader(Loader):
    """Loads such a value as the text that an export holds. psycopg's own loader fails the whole query."""

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        default_loader: Any = psycopg.adapters.get_loader(oid, Format.TEXT)
        self._load_date = default_loader(oid, context).load

    def load(self, data: Buffer) -> Any:
        try:
            return self._load_date(data)
        except psycopg.DataError:
            return bytes(data).decode()


def register_date_loaders(connection: Any) -> None:
    for type_name in ("date", "timestamp", "timestamptz"):
        connection.adapters.register_loader(type_name, _DateOrTextLoader)
