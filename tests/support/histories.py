"""Generated release histories, and temporary git repositories."""

import subprocess
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import vintagecheck

PANEL_KEY = ["region", "month"]
REGION_COUNT, FIRST_MONTH_COUNT = 12, 48


def generate_panel_releases(count=10, seed=0):
    """Each release adds a month. The newest three months are provisional by 3%, and older ones vary by 0.05%."""
    random = np.random.default_rng(seed)
    shape = FIRST_MONTH_COUNT + count, REGION_COUNT
    final = {
        name: random.uniform(2000, 9000, REGION_COUNT) * np.exp(random.normal(0, 0.01, shape).cumsum(axis=0))
        for name in ("sales", "costs")
    }
    releases = []
    for month_count in range(FIRST_MONTH_COUNT, FIRST_MONTH_COUNT + count):
        noise = np.where(np.arange(month_count) >= month_count - 3, 0.03, 0.0005)[:, None]
        months = [f"{2015 + index // 12}-{index % 12 + 1:02}" for index in range(month_count)]
        columns = {"region": [f"R{index:02}" for index in range(REGION_COUNT)] * month_count}
        columns["month"] = np.repeat(months, REGION_COUNT)
        for name, values in final.items():
            columns[name] = (
                (values[:month_count] * random.normal(1, noise, (month_count, REGION_COUNT))).round(1).ravel()
            )
        releases.append(pl.DataFrame(columns))
    return releases


def generate_count_releases(count=8, row_count=400, seed=0):
    """Daily totals by district: `cases` only rises, `updated` only advances, and `area` and `zone` never change."""
    random = np.random.default_rng(seed)
    cases, releases = random.integers(2000, 9000, row_count), []
    constants = {"district": [f"D{index:03}" for index in range(row_count)]}
    constants |= {"area": random.uniform(100, 900, row_count).round(1), "zone": random.choice(list("ABC"), row_count)}
    for day in range(count):
        cases = cases + random.integers(1, 90, row_count)
        releases.append(pl.DataFrame(constants | {"cases": cases, "updated": [date(2024, 3, day + 10)] * row_count}))
    return releases


def generate_rotating_releases(count=9, seed=0):
    """A table of the top 50 sectors, of which about a fifth are replaced in each release."""
    random = np.random.default_rng(seed)
    sizes, members, releases = random.uniform(1000, 9000, 300), np.arange(50), []
    for index in range(count):
        members = np.concatenate([random.permutation(members)[10:], 50 + 10 * index + np.arange(10)])
        values = (sizes[members] * random.normal(1, 0.01, 50)).round()
        releases.append(pl.DataFrame({"sector": [f"S{member:03}" for member in members], "jobs": values}))
    return releases


def scale_cells(frame, name, rows, factors):
    values = frame[name].cast(pl.Float64).to_numpy().copy()
    values[rows] *= factors
    return frame.with_columns(pl.Series(name, values.round(1), nan_to_null=True).cast(frame[name].dtype))


def lower_block(frame):
    """Lower 36 old cells of `sales` by 17% to 27%."""
    return scale_cells(frame, "sales", np.arange(60, 96), np.linspace(0.73, 0.83, 36))


def compare_last(releases, key, new=None, **options):
    """Judge the last release, or `new` in its place, with all earlier ones as history."""
    new = releases[-1] if new is None else new
    return vintagecheck.compare(releases[-2], new, key, history=releases[:-2], **options)


def write_releases(releases, directory="releases"):
    Path(directory).mkdir()
    paths = [f"{directory}/v{number}.csv" for number in range(1, len(releases) + 1)]
    for release, path in zip(releases, paths, strict=True):
        release.write_csv(path)
    return paths


def run_git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit_file(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.write_csv().encode())
    run_git("add", "--all")
    run_git("commit", "--message", "Update")
