"""JUnit XML: a suite for each table, with a test case for each variable and each finding about the whole table."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vintagecheck.model.finding import Finding, ungroup_findings
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.grid import build_status_grid
from vintagecheck.reports.overview import format_example, format_remarks, get_status, sanitize_text
from vintagecheck.reports.verdict import list_verdict_lines

_TIMESTAMP_LENGTH = len("2000-01-01T00:00:00")  # The JUnit schema allows no time zone.


def render(outcome: Outcome) -> bytes:
    root = Element("testsuites")
    suites = [_add_suite(root, table) for table in outcome.tables.values() or [outcome]]
    root.attrib |= {
        name: str(sum(int(suite.attrib[name]) for suite in suites)) for name in ("tests", "failures", "errors")
    }
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)


def _add_suite(root: Element, outcome: Outcome) -> Element:
    title = sanitize_text(".".join(filter(None, ["vintagecheck", outcome.command, outcome.manifest["name"]])))
    verdict_lines = list_verdict_lines(outcome)
    suite = SubElement(root, "testsuite", name=title, timestamp=outcome.manifest["time"][:_TIMESTAMP_LENGTH])
    cases, failure_count = _group_by_test_case(outcome), 0
    for name, findings in cases.items():
        case = SubElement(suite, "testcase", classname=title, name=sanitize_text(name), time="0")
        lines = [sanitize_text(_format_finding(finding)) for finding in findings]
        if worst := next(filter(outcome.is_gate_failure, findings), None):
            failure_count += 1
            failure = SubElement(case, "failure", message=sanitize_text(worst.message), type=sanitize_text(worst.check))
            failure.text = "\n".join(lines + verdict_lines)
        elif lines:
            SubElement(case, "system-out").text = "\n".join(lines)
    SubElement(suite, "system-out").text = "\n".join(verdict_lines)
    suite.attrib |= {"tests": str(len(cases)), "failures": str(failure_count), "errors": "0"}
    return suite


def _group_by_test_case(outcome: Outcome) -> dict[str, list[Finding]]:
    cases: dict[str, list[Finding]] = defaultdict(list)
    for finding in ungroup_findings(outcome.findings):
        cases[f"(table) {finding.id}" if finding.variable is None else finding.variable].append(finding)
    for name in [name for name in build_status_grid(outcome).variables if name is not None] or ["(table)"]:
        cases.setdefault(name, [])
    return cases


def _format_finding(finding: Finding) -> str:
    examples = "".join(f"\n    {format_example(example)}" for example in finding.examples)
    return f"{get_status(finding)}: {finding.message}{format_remarks(finding)}{examples}"
