"""`calibrate`: learning a history once, so that `compare --profile` needs no earlier release."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vintagecheck.config.options.history import MAX_STEP_COUNT
from vintagecheck.config.options.replay import CalibrateOptions, ReplayOptions
from vintagecheck.model.errors import InputError
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.profile.history.file import FORMAT_FIELD, render_history
from vintagecheck.profile.history.learning import learn_history
from vintagecheck.profile.history.model import History
from vintagecheck.readers.opening import Source
from vintagecheck.reports import files
from vintagecheck.reports.learned import format_learned_lines
from vintagecheck.workflows.compare import evaluate_options
from vintagecheck.workflows.input_paths import list_input_paths
from vintagecheck.workflows.release_list import expand_releases, list_git_history
from vintagecheck.workflows.replay import replay_releases
from vintagecheck.workflows.signature import workflow

_SIGNATURE_BYTES = 64  # Covers the first field of a profile.


@dataclass(frozen=True, repr=False)
class Calibration:
    history: History
    failures: Sequence[str]
    """The steps that could not be compared, with the reason."""
    input_paths: Sequence[Path]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the profile. It replaces an earlier profile, and no other file."""
        _check_profile_destination(Path(path), self.input_paths)
        files.write_atomically(Path(path), render_history(self.history))

    def __repr__(self) -> str:
        return "\n".join([*format_learned_lines(self.history), *(f"Not compared: {text}" for text in self.failures)])


@workflow(CalibrateOptions)
def calibrate(options: CalibrateOptions) -> Calibration:
    """Learn from `releases`, oldest first, what an ordinary step is. Save the profile if `output` is given."""
    releases = list_releases(options)
    input_paths = list_input_paths(releases)
    if options.output is not None:
        _check_profile_destination(Path(options.output), input_paths)
    replay = replay_releases(releases[-MAX_STEP_COUNT - 1 :], options.to_compare_options(), evaluate_options)
    if not replay.records:
        raise InputError(f"No step could be compared. {replay.failures[-1] if replay.failures else 'No rows pair.'}")
    calibration = Calibration(learn_history(replay.records), replay.failures, input_paths)
    if options.output is not None:
        calibration.write(options.output)
    return calibration


def list_releases(options: ReplayOptions) -> list[Source]:
    releases = expand_releases(options.releases)
    register_run_secrets(vars(options) | {"releases": releases})
    if options.history_commits is not None:
        if len(releases) != 1:
            raise InputError(f"--history-commits follows one file, and {len(releases)} were given.")
        releases = [*list_git_history(releases[0], options.history_commits), *releases]
    if len(releases) <= 1:
        raise InputError(f"A step needs two releases, and only {len(releases)} was found. Give more, oldest first.")
    return releases


def _check_profile_destination(path: Path, input_paths: Sequence[Path]) -> None:
    files.check_destination(path, input_paths)
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if FORMAT_FIELD.encode() not in file.read(_SIGNATURE_BYTES):
                raise InputError(f"{path} exists and is not a profile. Choose another name, or remove the file.")
