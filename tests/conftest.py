import pytest
from hypothesis import HealthCheck, settings

from tests.support.files import SHARED
from tests.support.results import CommandOutput
from vintagecheck.cli.main import run

pytest_plugins = ["tests.support.api_server", "tests.support.browser", "tests.support.databases"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def cli(capfd):
    def run_command(*arguments):
        code = run([str(argument) for argument in arguments])
        return CommandOutput(code, *capfd.readouterr())

    return run_command


@pytest.fixture
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real releases in ../shared/data are absent")
    return SHARED / "data"
