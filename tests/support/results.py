"""Inspecting results and command output."""

import json
from dataclasses import dataclass

import pytest


@dataclass
class CommandOutput:
    code: int
    out: str
    err: str

    @property
    def report(self):
        def reject_constant(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=reject_constant)


def to_approx(expected, **tolerance):
    """pytest.approx for a dict in which None means undefined."""
    return {
        name: value if isinstance(value, str | None) else pytest.approx(value, **tolerance)
        for name, value in expected.items()
    }


def filter_findings(result, check=None, severity=None):
    return [
        finding
        for finding in result.findings
        if check in (None, finding.check) and severity in (None, finding.severity)
    ]
