"""A sound pair of vintages of 200 districts in 10 states, and ways to reshape it."""

import numpy as np
import polars as pl

DISTRICT_COUNT, DISTRICTS_PER_STATE = 200, 20
COUNTS = ["population", "households", "births"]


def build_districts(seed=0):
    random = np.random.default_rng(seed)
    size = random.lognormal(10, 1, DISTRICT_COUNT)
    old = pl.DataFrame(
        {
            "code": [f"D{row:03}" for row in range(DISTRICT_COUNT)],
            "name": [f"District {row}" for row in range(DISTRICT_COUNT)],
            "state": [f"State {row // DISTRICTS_PER_STATE}" for row in range(DISTRICT_COUNT)],
        }
        | {
            name: np.rint(size * share * random.uniform(0.8, 1.2, DISTRICT_COUNT)).astype(int)
            for name, share in zip(COUNTS, (1, 0.4, 0.02), strict=True)
        }
        | {"jobless_rate": random.uniform(2, 12, DISTRICT_COUNT).round(1)}
    )
    revised = (pl.col(name) * random.normal(1.01, 0.002, DISTRICT_COUNT) for name in COUNTS)
    return old, old.with_columns(column.round().cast(pl.Int64) for column in revised)


OLD, NEW = build_districts()


def redraw_state(frame, state="State 3", part_count=9, factor=1):
    """Replace the districts of `state` with `part_count` new ones whose totals are `factor` times the old totals."""
    rows = frame.filter(state=state)
    shares = np.arange(1, part_count + 1) / np.arange(1, part_count + 1).sum()
    parts = pl.DataFrame(
        {
            "code": [f"N{part:03}" for part in range(part_count)],
            "name": [f"Planning region {part}" for part in range(part_count)],
            "state": state,
        }
        | {name: np.rint(rows[name].sum() * shares * factor).astype(int) for name in COUNTS}
        | {"jobless_rate": round(rows["jobless_rate"].mean(), 1)}
    )
    return pl.concat([frame.filter(pl.col("state") != state), parts])


def add_state_rows(frame, totals_from=None):
    """Add a row for each state, with the sums of `totals_from`. Its code says nothing about its districts."""
    states = (frame if totals_from is None else totals_from).group_by("state").agg(pl.col(COUNTS).sum()).sort("state")
    states = states.with_columns(code=pl.col("state").str.replace("State ", "S"), name="state", level=pl.lit("state"))
    return pl.concat([frame.with_columns(level=pl.lit("district")), states], how="diagonal")


def list_errors(result):
    return [(finding.check, finding.variable) for finding in result.findings if finding.severity == "error"]
