import pytest

from tests.support.reports import make_finding, make_result
from vintagecheck.reports.verdict import format_next_step, format_verdict_reason

ERROR, WARNING = make_finding("e"), make_finding("w", "warning")
CONSEQUENCE, ACCEPTED = make_finding("c", explained_by="e"), make_finding("a", accepted="Rebased")


@pytest.mark.parametrize(
    ("findings", "fail_on", "reason", "next_step"),
    [
        ([], "error", "Passed because no check reported", "No action"),
        ([WARNING], "error", "Passed because --fail-on error does not fail on 1 warning.", "review the warnings"),
        ([ERROR], "never", "Passed because --fail-on never does not fail on 1 error.", "review the errors"),
        ([ACCEPTED], "error", "Passed because a reviewer accepted 1 error.", "No action"),
        ([ERROR, CONSEQUENCE, WARNING, ACCEPTED], "error", "Failed because of 1 error that", "vintagecheck accept"),
        ([ERROR, WARNING], "warning", "Failed because of 1 error and 1 warning", "vintagecheck accept"),
        ([make_finding("n", check="nothing_compared")], "error", "Failed because of 1 error", "inputs or the options"),
    ],
)
def test_verdict_reason_and_next_step(findings, fail_on, reason, next_step):
    result = make_result(*findings, fail_on=fail_on)
    assert format_verdict_reason(result).startswith(reason)
    assert next_step in format_next_step(result)
