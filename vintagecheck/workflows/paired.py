"""The pipeline of `compare`, from two opened tables to findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from vintagecheck.config.accepted import Acceptance
from vintagecheck.config.hierarchy import Hierarchy
from vintagecheck.config.options.types import FilePath
from vintagecheck.config.parent_table import ParentTable
from vintagecheck.config.thresholds import Thresholds
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.diagnostics.comparison_findings import evaluate_comparison
from vintagecheck.diagnostics.plots import build_plot_data
from vintagecheck.diagnostics.sketch import compute_sketch
from vintagecheck.metrics.cluster import connect_cluster
from vintagecheck.metrics.features import Features
from vintagecheck.metrics.measurements import Progress, measure_variables
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.check import Check
from vintagecheck.model.outcome import FailOn
from vintagecheck.model.timing import log_stage
from vintagecheck.pairing.declared_parents import declare_parents
from vintagecheck.pairing.renames import match_renamed_columns
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.pairing.summed_parents import add_parent_rows
from vintagecheck.profile.history.model import History
from vintagecheck.profile.old_vintage import OldVintage
from vintagecheck.profile.profile import Profile
from vintagecheck.profile.roles import find_known_sentinels, infer_label_column
from vintagecheck.readers.table import Table
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.matching import count_rows, count_stages, pair_tables
from vintagecheck.workflows.reshaping import locate_examples, write_inferred_crosswalk


@dataclass(frozen=True)
class PairedRequest:
    old: Table
    new: Table
    schema: Schema
    checks: Sequence[Check]
    thresholds: Thresholds
    has_level: bool = False
    hierarchy: Hierarchy = field(default_factory=Hierarchy)
    parents: Sequence[str] = ()
    parent_table: ParentTable | None = None
    totals: Mapping[str, str] = field(default_factory=dict)
    period: Sequence[str] = ()
    """The period columns, where the user overrides their inference."""
    label: str | None = None
    """The column that names a row, where the user overrides its inference."""
    crosswalk_output: FilePath | None = None
    acceptances: Sequence[Acceptance] = ()
    fail_on: FailOn = "error"
    plot: Sequence[str] = ()
    """Variables that get chart data even without a finding."""
    scheduler: str | None = None
    batch_size: int | None = None
    progress: Progress = lambda *_: None
    history: History | None = None
    observe: Callable[[Comparison], None] = lambda _: None
    """Called with the measured comparison, before its checks run."""


def compare_paired(request: PairedRequest) -> Evaluation:
    with log_stage("pair"):
        tables = _pair_request(request)
    hierarchy, levels = tables.pairing.hierarchy, [level for level in tables.levels if level is not None]
    thresholds = request.thresholds.resolve_scopes(tables.schema.known, levels)
    with log_stage("measure"):
        comparison = _build_comparison(request, tables)
    request.observe(comparison)
    request.progress("Checking", 0, 1)
    rescaled_variables = {entry.variable for entry in request.acceptances if entry.factor}
    candidates, skipped = evaluate_comparison(comparison, request.checks, thresholds, rescaled_variables)
    if request.crosswalk_output:
        write_inferred_crosswalk(comparison, request.crosswalk_output)
    findings = locate_examples([candidate.finding for candidate in candidates], {"old": tables.old, "new": tables.new})
    sketched = {finding.variable for finding in findings if finding.severity in ("error", request.fail_on)}
    sketched |= {entry.variable for entry in request.acceptances if entry.sketch}
    return Evaluation(
        findings,
        skipped,
        count_rows(tables),
        comparison.metrics,
        {
            "levels": {level: hierarchy.labels.get(level, level) for level in levels},
            "hierarchy": [" > ".join(edge) for edge in hierarchy.edges],
        },
        count_stages(tables),
        build_plot_data(comparison, candidates, request.plot),
        {name: compute_sketch(comparison, name) for name in comparison.numeric_variables if name in sketched},
    )


def _pair_request(request: PairedRequest) -> PairedTables:
    old, new, schema, hierarchy = request.old, request.new, request.schema, request.hierarchy
    if request.parents:
        old, new, schema, hierarchy = add_parent_rows(old, new, schema, request.parents)
    pairing = pair_tables([old, new], schema, request.has_level or bool(request.parents), hierarchy)
    pairing = declare_parents(pairing, request.parent_table, request.totals)
    return PairedTables(old, new, match_renamed_columns(old, new, schema, pairing.index), pairing)


def _build_comparison(request: PairedRequest, tables: PairedTables) -> Comparison:
    old, new, schema, pairing = tables.old, tables.new, tables.schema, tables.pairing
    with connect_cluster(request.scheduler) as cluster:
        measurements = measure_variables(
            old, new, pairing, schema.variables, request.progress, request.batch_size, cluster
        )
    features = Features(old, new, schema, pairing, measurements)
    if sentinels := find_known_sentinels(OldVintage(features)):
        variables = [replace(features.variables[name], missing_codes=codes) for name, codes in sentinels.items()]
        features = features.remeasure_variables(variables)
    old_vintage = OldVintage(features)
    label = (
        _find_label(features, request.label)
        if request.label
        else features.variables.get(infer_label_column(old_vintage) or "")
    )
    return Comparison(
        old,
        new,
        features.schema,
        pairing,
        features.measurements,
        Profile(old_vintage, request.period, request.history, pairing.declared_rollups),
        label=label,
        cache=features.cache,
    )


def _find_label(tables: PairedTables, name: str) -> Variable:
    """`--label` may name any column of both vintages, also one that is not compared."""
    new_name = tables.new.find_column(name, "--label")
    return tables.variables.get(new_name) or Variable(new_name, tables.old.find_column(name, "--label"))
