"""`compare --unpaired`: two samples of one population."""

from typing import Any

from vintagecheck.diagnostics.wave_sketch import compute_wave_sketch
from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.metrics.waves.answers import encode_answers
from vintagecheck.metrics.waves.measurement import Waves, measure_waves
from vintagecheck.model.arrays import NEW, SIDE_NAMES
from vintagecheck.model.finding import Finding
from vintagecheck.pairing.column_pairs import read_pair
from vintagecheck.pairing.schema import Schema, Variable
from vintagecheck.readers.table import Table
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate, run_gate_checks
from vintagecheck.workflows.manifest import count_excluded_rows


def compare_waves(gate: Gate, old: Table, new: Table, schema: Schema, has_level: bool, has_weight: bool) -> Evaluation:
    data = measure_waves(old, new, schema, has_level, has_weight)
    findings, skipped = run_gate_checks(gate, data, schema.known, [level for wave in data.waves for level in wave.rows])
    stages = {f"usable {side}": len(wave.rows[None]) for side, wave in zip(SIDE_NAMES, data.waves, strict=True)}
    sketches = _sketch_variables(data, findings)
    return Evaluation(findings, skipped, _count_rows(data), data.metrics, {}, stages, sketches=sketches)


def _sketch_variables(data: Waves, findings: list[Finding]) -> dict[str, Any]:
    """Sketch each variable that has an error or a warning."""
    names = {finding.variable for finding in findings if finding.severity != "info"}

    def sketch_variable(variable: Variable) -> tuple[str, dict[str, Any]]:
        return variable.name, compute_wave_sketch(encode_answers(*read_pair(*data.tables, variable)), data.waves[NEW])

    return dict(map_parallel(sketch_variable, [item for item in data.schema.variables if item.name in names]))


def _count_rows(data: Waves) -> dict[str, Any]:
    sides = list(zip(SIDE_NAMES, data.tables, data.waves, strict=True))
    left_out = {
        side: count_excluded_rows(table, unusable_weight=table.height - len(wave.rows[None]))
        for side, table, wave in sides
    }
    return {side: table.to_manifest()["rows"] for side, table, _ in sides} | {"left_out": left_out}
