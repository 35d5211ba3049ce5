"""`init`: infer a project's settings from two vintages of a table, or from two releases."""

from functools import partial
from pathlib import Path

from vintagecheck.config.options.init import InitOptions
from vintagecheck.config.options.two_inputs import TwoInputOptions
from vintagecheck.config.project import DEFAULT_PROJECT_PATH
from vintagecheck.config.project_text import format_settings_file
from vintagecheck.model.option import get_given_values
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.reports import files
from vintagecheck.workflows.release.discovery import dispatch_by_table_count, may_hold_tables, reject_tables_option
from vintagecheck.workflows.release.setup import ReleaseSetup, init_release
from vintagecheck.workflows.setup_inference import Setup, infer_setup
from vintagecheck.workflows.signature import workflow


@workflow(InitOptions)
def init(options: InitOptions) -> Setup | ReleaseSetup:
    """Find the key, levels and format, and write them to vintagecheck.toml. Overwrites nothing.

    For two releases, it adds a section for each table that has none yet.
    """
    register_run_secrets(vars(options))
    path = Path(options.config or DEFAULT_PROJECT_PATH)
    if not may_hold_tables(options.new):
        files.require_new_file(path)  # Fail before reading.
    return dispatch_by_table_count(
        (options.old, options.new),
        options,
        partial(_init_table, options, path),
        partial(init_release, options, path),
        is_forced=bool(options.tables),
    )


def _init_table(options: InitOptions, path: Path) -> Setup:
    reject_tables_option(options.tables)
    setup = infer_setup(options, path)
    files.require_new_file(path)
    settings = setup.to_settings() | get_given_values(options, TwoInputOptions)
    files.write_atomically(path, format_settings_file(settings, setup.parents).encode())
    return setup
