import random
from dataclasses import replace

import pytest

from vintagecheck.diagnostics.ranking import get_status_sort_key
from vintagecheck.diagnostics.similar_findings import MAX_ROOT_COUNT, link_similar_findings
from vintagecheck.model.finding import SEVERITIES, SIMILAR_FINDINGS, Finding, ungroup_findings


def make_findings(count, check="mre", severity="warning", level="050"):
    return [
        Finding(
            check, severity, f"v{index}", level, 1, 0.2, f"v{index} moved.", "Row x.", id=f"{check}/v{index}/{level}"
        )
        for index in range(count)
    ]


def list_roots(findings):
    return [finding for finding in link_similar_findings(findings, "SUMLEV") if finding.explained_by is None]


@pytest.mark.parametrize(
    ("findings", "expected_root_count"),
    [
        pytest.param([], 0, id="empty"),
        pytest.param(make_findings(10), 10, id="at-limit"),
        pytest.param(make_findings(11), 1, id="over-limit"),
        pytest.param(make_findings(30, severity="error"), 30, id="errors"),
        pytest.param(make_findings(11) + make_findings(11, level="040"), 2, id="by-level"),
        pytest.param([make_findings(1, level=str(level))[0] for level in range(11)], 1, id="across-levels"),
        pytest.param(make_findings(11, check="user_check"), 1, id="unknown-check"),
        pytest.param(make_findings(2) + make_findings(20, "added_column", "info"), 3, id="largest-group-first"),
        pytest.param([make_findings(1, f"check{number}")[0] for number in range(14)], 10, id="remainder"),
    ],
)
def test_root_count(findings, expected_root_count):
    assert len(list_roots(findings)) == expected_root_count


def test_root_describes_its_members_and_keeps_row_values_out_of_the_summary():
    [root] = list_roots(make_findings(13))
    assert root.summary == (
        "13 variables were revised by more than 20% on average at SUMLEV=050: v0, v1, v2 and 10 more. "
        "For example, v0 moved."
    )
    assert (root.detail, len(root.related)) == ("Row x.", 13)


@pytest.mark.parametrize("seed", range(20))
def test_grouping_loses_nothing_and_never_mixes_statuses(seed):
    generator = random.Random(seed)
    findings = [
        replace(finding, severity=generator.choice(SEVERITIES), accepted=generator.choice([None, None, "Rebased"]))
        for number in range(generator.randint(1, 25))
        for finding in make_findings(generator.randint(1, 8), f"check{number}")
    ]
    linked = link_similar_findings(sorted(findings, key=get_status_sort_key), None)
    assert set(ungroup_findings(linked)) == set(findings)
    roots = {finding.id: finding for finding in linked if finding.explained_by is None}
    for member in (finding for finding in linked if finding.explained_by):
        root = roots[member.explained_by]
        assert (root.check, root.severity, root.accepted) == (SIMILAR_FINDINGS, member.severity, member.accepted)
    assert sum((root.severity, root.accepted) == ("warning", None) for root in roots.values()) <= MAX_ROOT_COUNT
