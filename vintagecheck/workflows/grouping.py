"""Aggregating one input, inside its database where it has one."""

from collections.abc import Sequence

from vintagecheck.metrics.loads.aggregates import Aggregated, Measure, aggregate_table
from vintagecheck.metrics.loads.pushdown import aggregate_in_database
from vintagecheck.model.timing import log_stage
from vintagecheck.readers.names import match_names
from vintagecheck.readers.opening import Source
from vintagecheck.readers.options import ReadingOptions, ReadOptions
from vintagecheck.workflows.inputs import Inputs, open_inputs


def aggregate_source(
    source: Source, options: ReadingOptions, grains: Sequence[Sequence[str]], measures: Sequence[Measure]
) -> tuple[Inputs, list[Aggregated]]:
    """Open `source` in the role `table`, and aggregate it once for each of `grains`, the finest last."""
    inputs = open_inputs({"table": source}, options, ReadOptions(identifiers=grains[-1]), sample_databases=True)
    table = inputs.tables["table"]
    with log_stage("aggregate"):
        if (database := inputs.databases.get("table")) and table.height:
            aggregates = [item for by in grains if (item := aggregate_in_database(database, table, by, measures))]
            if len(aggregates) == len(grains):
                return inputs.replace_tables({"table": aggregates[0].table}), aggregates
            table = database.read_query("*", "", table.options)
        names = dict.fromkeys([*grains[-1], *(measure.column for measure in measures if measure.column)])
        cached = table.cache_columns(list(match_names(names, table.names).values()))
        return inputs.replace_tables({"table": table}), [aggregate_table(cached, by, measures) for by in grains]
