"""The meaning and unit of the workbook's columns."""

from collections.abc import Iterator

from vintagecheck.checks.registry import COMMANDS, COMPARE, WAVES, list_checks
from vintagecheck.model.outcome import Outcome

_COLUMN_MEANINGS = {
    "Findings": {
        "severity": "error: broken, or past a threshold that you set. warning: review it. info: a note.",
        "rows": "A link to the finding's rows in the sheet Rows, with how many of them are listed there.",
        "decision": "Choose accept if the change is right, save, and run: vintagecheck accept FILE.xlsx",
        "reason": "Why the change is right. Required with a decision.",
        "value, threshold": "What the check measured, and its limit. A share is a fraction: 0.2 is 20%.",
        "count": "The number of offending rows.",
        "explained by": "The id of the root finding. The Summary counts only findings in which this is empty.",
        "accepted": "The reason recorded by an earlier review.",
        "suppressed by": "The rule that lowered the severity.",
        "id": "Identifies the finding to accept. Do not edit it.",
    },
    "Rows": {
        "finding": "The id in Findings. The rows that its check ranks worst come first, then the largest changes.",
        "label, key": "The row's name, if the table has a label column, and its key.",
        "old, new": "The cell in each input, in the variable's own unit. Empty if the cell or the row is missing.",
        "expected": "The value that the check expected, if that is not the old value.",
        "change": "new minus old, in the variable's own unit; new minus expected if there is no old value.",
        "change %": "change as a percentage of the absolute value that it is measured from.",
        "line": "The line of the input file, if known.",
    },
    "Ranking": {
        "errors, warnings": "Numbers of findings, including those that a root finding explains.",
        "alerts": "The number of statistical tests that failed, over all levels.",
    },
    "Grid": {
        "each level": "The worst status, with the number of findings. Empty: tested, with no finding. "
        "The sheet Skipped gives the reasons for partly tested.",
    },
}
_METRIC_MEANINGS = {
    "n": "The number of rows that were measured.",
    "n_old": "n_*: rows with an answer. effective_n_*: the same after weighting.",
    "mean_old": "sum_*, min_*, max_*, mean_*, median_*, p10_* and so on are in the variable's own unit.",
    "mre": "Mean relative error: the mean of |new - old| / |old|.",
    "mae": "Mean absolute error: the mean of |new - old|, in the variable's own unit.",
    "smape": "Symmetric mean absolute percentage error: the change relative to both values.",
    "scaled_error": "The mean absolute error relative to the spread of the old values. No unit.",
    "pearson": "Correlation of old and new values, from -1 to 1.",
    "spearman": "Correlation of old and new ranks, from -1 to 1.",
    "ks_statistic": "The largest distance between the two cumulative distributions, from 0 to 1.",
    "ks_p_value": "The probability of so large a distance if the distribution had not changed.",
    "p_value": "The probability of so large a difference between two samples of one population.",
    "effect": "The size of the difference, independent of the sample size. No unit.",
    "changed": "The number of paired rows whose value changed.",
    "nulls_old": "nulls_*: the number of missing values.",
    "null_rate": "The share of missing values, from 0 to 1.",
    "violations": "The number of cells that violate the contract.",
    "delta": "The second value minus the first, in the measure's own unit.",
    "history": "The number of earlier partitions that mean and sd are computed from.",
    "lower": "lower, upper: the expected range, in the measure's own unit.",
    "partition": "Only the newest partition decides the verdict. The status of an earlier one is context.",
}


def iter_legend_rows(outcome: Outcome) -> Iterator[tuple[str, str, str]]:
    """Yield (sheet, column or check, meaning) for the columns and checks that occur in `outcome`."""
    for sheet, meanings in _COLUMN_MEANINGS.items():
        yield from ((sheet, column, meaning) for column, meaning in meanings.items())
    yield from (
        ("Metrics", name, _METRIC_MEANINGS[name]) for name in outcome.metrics.columns if name in _METRIC_MEANINGS
    )
    # The command's own description comes last, and replaces another's. `compare` also applies a contract.
    own_commands = ("validate", WAVES, COMPARE) if outcome.command == COMPARE else (outcome.command,)
    commands = own_commands if outcome.command in COMMANDS else COMMANDS
    descriptions = {check.name: check.description for command in commands for check in list_checks(command)}
    for name in dict.fromkeys(finding.check for finding in outcome.findings):
        if name in descriptions:
            yield "check", name, descriptions[name]
