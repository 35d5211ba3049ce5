"""The checks and thresholds that a run's options select."""

from collections.abc import Sequence

from vintagecheck.config.settings_table import normalize_setting_name
from vintagecheck.model.check import Check, ThresholdSpec
from vintagecheck.model.errors import InputError, format_suggestion


def select_checks(checks: Sequence[Check], included: Sequence[str], skipped: Sequence[str]) -> list[Check]:
    """The checks that `--check` and `--skip-check` leave."""
    names = {normalize_setting_name(check.name): check.name for check in checks}
    if len(names) < len(checks):
        raise InputError("Two checks have the same name. Give each of your own a name that no other check has.")
    for name in (*included, *skipped):
        if normalize_setting_name(name) not in names:
            raise InputError(f"There is no check named {name!r}. {format_suggestion(name, names.values())}")
    selected = set(map(normalize_setting_name, included or names)) - set(map(normalize_setting_name, skipped))
    if not selected:
        raise InputError("--check and --skip-check leave no check to run. Keep at least one.")
    return [check for check in checks if normalize_setting_name(check.name) in selected]


def list_threshold_specs(checks: Sequence[Check]) -> list[ThresholdSpec]:
    specs = (spec for check in checks for spec in (check.threshold, *check.other_thresholds) if spec)
    return list({spec.name: spec for spec in specs}.values())
