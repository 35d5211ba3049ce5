"""The rules of a contract, and where `validate` put the rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_count
from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.grid import WHOLE_TABLE
from vintagecheck.reports.overview import flatten_manifest, get_status

_CONDITION_SECTIONS = ("rules", "quotas")


@dataclass(frozen=True)
class ContractRule:
    subject: str
    requirement: str
    on_fail: str
    status: str
    """The worst status among the rule's findings, or `ok`, or `untested`."""


def list_contract_rules(outcome: Outcome) -> list[ContractRule]:
    """Return a rule for each column, rule and quota of the contract, and one for the table."""
    if outcome.command != "validate":
        return []
    contract = outcome.manifest["settings"]["contract"]
    findings = [finding for finding in outcome.findings if finding.severity != "info"]
    default_status = "ok" if outcome.rows["read"] else "untested"

    def build_rule(subject: str, terms: dict[str, Any], related: Iterable[Finding], status: str) -> ContractRule:
        settings = (f"{name}: {value}" for name, value in flatten_manifest(terms) if name not in ("name", "on_fail"))
        on_fail = terms.get("on_fail", contract.get("on_fail", "stop"))
        return ContractRule(subject, "; ".join(settings), on_fail, next(map(get_status, related), status))

    rules = [
        build_rule(name, terms, (finding for finding in findings if finding.variable == name), default_status)
        for name, terms in contract.get("columns", {}).items()
    ]
    table_findings = [finding for finding in findings if finding.variable not in contract.get("columns", {})]
    for terms in (terms for section in _CONDITION_SECTIONS for terms in contract.get(section, ())):
        # A finding or a skipped test refers to a rule or a quota by its quoted name.
        name = terms.get("name") or terms.get("holds") or terms["where"]
        related = [finding for finding in findings if f'"{name}"' in finding.summary]
        is_skipped = any(f'"{name}"' in skip.reason for skip in outcome.skipped)
        rules.append(build_rule(name, terms, related, "untested" if is_skipped else default_status))
        table_findings = [finding for finding in table_findings if finding not in related]
    table_terms = {name: value for name, value in contract.items() if name not in ("columns", *_CONDITION_SECTIONS)}
    return [*rules, build_rule(WHOLE_TABLE, table_terms, table_findings, default_status)]


def list_row_destinations(outcome: Outcome) -> list[str]:
    """Return a sentence each for the clean rows and the rejected rows."""
    if outcome.command != "validate":
        return []
    written, withheld = outcome.manifest.get("written", {}), outcome.manifest.get("withheld")
    sentences = []
    for role, noun, count in (
        ("clean", "clean row", outcome.rows["clean"]),
        ("quarantine", "rejected row", outcome.rows["quarantined"]),
    ):
        if role in written:
            destination = f": written to {written[role]}"
        elif role == "clean" and withheld:
            destination = f": not written, because of the errors. A file at {withheld} is from an earlier run"
        else:
            destination = f": not written. --{role} FILE writes them" if count else ""
        sentences.append(f"{format_count(count, noun)}{destination}.")
    return sentences
