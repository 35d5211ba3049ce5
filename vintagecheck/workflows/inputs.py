"""Opens the inputs of a command."""

import hashlib
from collections.abc import Collection, Mapping
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.errors import InputError
from vintagecheck.model.option import get_given_values
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.api.keyed import find_key_placeholders, read_by_key
from vintagecheck.readers.opening import Source, is_api, is_database, open_table
from vintagecheck.readers.options import ReadingOptions, ReadOptions
from vintagecheck.readers.table import Table
from vintagecheck.workflows.read_options import build_read_options, get_one_sided_values

if TYPE_CHECKING:
    from vintagecheck.readers.sql.database import Database

SAMPLE_ROW_COUNT = 200  # Enough to infer the column types of a database table.


@dataclass(frozen=True)
class Inputs:
    tables: Mapping[str, Table]
    """By role in the manifest."""
    settings: Mapping[str, Any]
    """The reading options, for the manifest."""
    databases: Mapping[str, Database] = field(default_factory=dict)
    """The connections of the roles whose table is only a sample."""

    def replace_tables(self, tables: Mapping[str, Table]) -> Self:
        return replace(self, tables={**self.tables, **tables})


def open_inputs(
    sources: Mapping[str, Source],
    options: ReadingOptions,
    requirements: ReadOptions,
    *,
    sample_databases: bool = False,
    rename: Mapping[str, str] | None = None,
) -> Inputs:
    """Read `sources`, by role, in parallel. `requirements` holds the fields of ReadOptions that no user sets."""
    if sum(isinstance(source, str) and source == "-" for source in sources.values()) > 1:
        raise InputError("Only one input can be standard input (-). Give the other as a file.")
    read_options = build_read_options(sources, options, requirements)
    placeholders = {
        role: names for role, url in sources.items() if is_api(url) and (names := find_key_placeholders(str(url)))
    }
    if len(placeholders) == len(sources):
        raise InputError("A URL with a key placeholder needs another input to take the keys from.")
    direct_sources = {role: source for role, source in sources.items() if role not in placeholders}
    with log_stage("read"):
        databases = _connect_databases(sources, read_options) if sample_databases and not placeholders else {}
        tables = _read_in_parallel(direct_sources, read_options, databases)
        limit = options.limit if isinstance(options, TwoInputOptions) else None
        for role, names in placeholders.items():
            key_role = next(iter(direct_sources))
            tables[key_role], tables[role] = read_by_key(
                str(sources[role]), names, tables[key_role], read_options[role], rename or {}, limit
            )
    settings = describe_reading(options, read_options.values())
    return Inputs({role: tables[role] for role in sources}, settings, databases)


def describe_reading(options: ReadingOptions, read_options: Collection[ReadOptions]) -> dict[str, Any]:
    """The reading settings of the manifest. A query may hold a secret, so only its hash is recorded."""
    shared = ReadOptions(**get_given_values(options, ReadingOptions))
    values = get_given_values(shared, ReadingOptions) | get_one_sided_values(options)
    values["window"] = next(iter(read_options)).window
    values["query_hashes"] = [
        hashlib.sha256(item.query.encode()).hexdigest()[:16] for item in read_options if item.query
    ]
    return {name: value for name, value in values.items() if value and not name.endswith(("query", "memory"))}


def _connect_databases(sources: Mapping[str, Source], read_options: Mapping[str, ReadOptions]) -> dict[str, Database]:
    urls = {role: str(source) for role, source in sources.items() if is_database(source)}
    if not urls:
        return {}
    from vintagecheck.readers.sql.database import Database

    return {role: Database(url, read_options[role].query) for role, url in urls.items()}


def _read_in_parallel(
    sources: Mapping[str, Source], read_options: Mapping[str, ReadOptions], databases: Mapping[str, Database]
) -> dict[str, Table]:
    def read_role(role: str) -> Table:
        if role in databases:
            return databases[role].read_query("*", "", read_options[role], SAMPLE_ROW_COUNT)
        return open_table(sources[role], read_options[role], role)

    # Threads do not inherit the run's cache.
    contexts = {role: copy_context() for role in sources}
    tables = map_parallel(lambda role: contexts[role].run(read_role, role), sources, len(sources))
    return dict(zip(sources, tables, strict=True))
