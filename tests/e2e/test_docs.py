"""The docs' commands run, and the docs cover the product."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from tests.support.files import DEMO, ROOT
from vintagecheck.cli.main import create_app
from vintagecheck.config.options.two_inputs import OneSidedOptions
from vintagecheck.model.option import list_options
from vintagecheck.readers.options import ReadingOptions
from vintagecheck.reports import reference

PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def extract_code_blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page])


@pytest.fixture(autouse=True)
def copied_fixtures(scratch_directory):
    shutil.copytree(ROOT / "fixtures", "fixtures")


@pytest.mark.parametrize("page", [page for page in PAGES if extract_code_blocks(page, "console")])
def test_commands_exit_as_shown(cli, page):
    for line in "".join(extract_code_blocks(page, "console")).splitlines():
        command, _, code = line.removeprefix("$ vintagecheck ").partition("  # exit ")
        assert cli(*shlex.split(command)).code == int(code or 0), line
    if page == "contracts.md":
        assert [len(Path(name).read_text().splitlines()) - 1 for name in ("clean.csv", "bad.csv", "replayed.csv")] == [
            398,
            2,
            2,
        ]


@pytest.mark.parametrize("page", [page for page in PAGES if extract_code_blocks(page, "python")])
def test_python_examples_run(page):
    for block in extract_code_blocks(page, "python"):
        exec(block, {})


def test_the_readme_shows_real_output(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    inputs = [f"fixtures/census/{side}.csv" for side in ("old", "new")]
    assert cli("compare", *inputs, *DEMO[2:], "--hierarchy", ROOT / "hierarchy.example.csv").out.startswith(
        extract_code_blocks("README.md", "text")[0]
    )


def test_the_reference_is_current():
    assert PAGES["checks.md"] == reference.render_reference(), "run make docs"


def test_every_command_and_option_is_documented():
    text, commands = "".join(PAGES.values()), typer.main.get_command(create_app()).commands
    flags = {flag for command in commands.values() for parameter in command.params for flag in parameter.opts}
    one_sided_flags = {field.flags[0] for field in list_options(OneSidedOptions)}
    names = [*commands, *(flag for flag in flags - one_sided_flags if flag.startswith("--"))]
    assert [name for name in names if not re.search(rf"[ `]{name}\b(?!-)", text)] == []


def test_every_one_sided_option_is_documented():
    section = PAGES["settings.md"].partition("## Reading one input differently")[2].partition("\n## ")[0]
    flags = [field.flags[0] for field in list_options(ReadingOptions) if field.option.per_input]
    assert [flag for flag in flags if f"`{flag}`" not in section] == []
