"""`git:REV:PATH`, --against, --history-commits and the pre-commit hook, on real repositories."""

import gzip
import hashlib
import io
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

import vintagecheck
from tests.support.files import ROOT, write_file
from tests.support.histories import commit_file, generate_count_releases, run_git, scale_cells
from vintagecheck.readers.git import list_earlier_versions
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

PATH, KEY = "data/cases.csv", ("--key", "district")
RELEASES = generate_count_releases(row_count=40)
BROKEN = scale_cells(RELEASES[-1], "cases", slice(None), 1000)


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch, scratch_directory):
    run_git("init", "--initial-branch=main", "repository")
    monkeypatch.chdir(tmp_path / "repository")


def commit_releases(releases, path=PATH):
    for release in releases:
        commit_file(path, release)


def identify_release(source):
    """The index in RELEASES of what `source` holds."""
    cases = open_table(source, ReadOptions()).read_column("cases").values.to_list()
    return [release["cases"].to_list() for release in RELEASES].index(cases)


@pytest.mark.parametrize(("new", "expected_code"), [(RELEASES[1], 0), (BROKEN, 1)])
def test_against_takes_the_old_vintage_from_the_revision(cli, new, expected_code):
    commit_file(PATH, RELEASES[0])
    new.write_csv(PATH)
    output = cli("compare", PATH, "--against", "main", *KEY, "-o", "-")
    assert output.code == expected_code
    assert [source["name"] for source in output.report["manifest"]["inputs"].values()] == [f"git:main:{PATH}", PATH]


@pytest.mark.parametrize("command", ["compare", "reconcile"])
def test_commands_read_a_revision(cli, command):
    commit_releases([RELEASES[0], BROKEN])
    assert cli(command, f"git:HEAD:{PATH}", PATH, *KEY).code == 0
    assert cli(command, f"git:HEAD~1:{PATH}", PATH, *KEY).code == 1


@pytest.mark.parametrize("path", ["-x.csv", "a b/é [1]*.csv", "a:b.csv", ":(top)a.csv", "a#b.csv", "new\nline.csv"])
def test_a_path_is_literal(path):
    commit_releases(RELEASES[:3], path)
    assert identify_release(f"git:HEAD~1:{path}") == 1
    assert list(map(identify_release, list_earlier_versions(path, 5))) == [0, 1]


def test_a_path_is_relative_to_the_working_directory_or_the_root(monkeypatch):
    commit_releases(RELEASES[:2])
    absolute_path = Path(PATH).absolute()
    monkeypatch.chdir("data")
    for path in ("cases.csv", "./cases.csv", "../data/cases.csv", PATH, absolute_path):
        assert identify_release(f"git:HEAD~1:{path}") == 0
    monkeypatch.chdir("../..")
    assert identify_release(f"git:main@{{2099-01-01 12:00}}:{absolute_path}") == 1


def test_compression_workbooks_and_directories_are_read():
    workbook = io.BytesIO()
    sheet = openpyxl.Workbook().active
    sheet.title = "Cases"
    for row in (RELEASES[1].columns, *RELEASES[1].iter_rows()):
        sheet.append(row)
    sheet.parent.save(workbook)
    commit_file("a.csv.gz", gzip.compress(RELEASES[0].write_csv().encode()))
    commit_file("a.xlsx", workbook.getvalue())
    for index, part in enumerate(RELEASES[2].iter_slices(25)):
        part.write_parquet(content := io.BytesIO())
        commit_file(f"parts/part-{index}.parquet", content.getvalue())
    sources = ["git:HEAD:a.csv.gz", "git:HEAD:a.xlsx#Cases", "git:HEAD:parts/"]
    assert list(map(identify_release, sources)) == [0, 1, 2]


@pytest.mark.parametrize("revision", ["--output=written", "-h", "--all", "^HEAD"])
def test_a_revision_is_never_an_option(cli, revision):
    commit_file(PATH, RELEASES[0])
    for arguments in ([f"git:{revision}:{PATH}", PATH], [PATH, f"--against={revision}"]):
        output = cli("compare", *arguments, *KEY)
        assert output.code == 2
        assert "Give a branch, a tag or a commit" in output.err
    assert run_git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([f"git:nope:{PATH}", PATH], "has no revision 'nope'"),
        ([PATH, "--against", "nope"], "has no revision 'nope'"),
        (["git:HEAD:data/other.csv", PATH], "has no such file"),
        (["git:HEAD", PATH], "Write git:REV:PATH"),
        (["data/other.csv", "--against", "HEAD"], "does not exist"),
        ([PATH, PATH, "--against", "HEAD"], "Give one file"),
        (["git:HEAD:../outside.csv", PATH], "has no git history"),
        ([PATH, "--against", "HEAD", "--history-commits", "0"], "must be 1 or more"),
    ],
)
def test_unusable_input_is_refused(cli, arguments, message):
    commit_file(PATH, RELEASES[0])
    output = cli("compare", *arguments, *KEY)
    assert output.code == 2
    assert message in output.err


def test_renames_are_followed():
    commit_releases(RELEASES[:2], "first.csv")
    run_git("mv", "first.csv", "second.csv")
    run_git("commit", "--message", "Rename")
    commit_releases(RELEASES[2:4], "second.csv")
    run_git("mv", "second.csv", "staged.csv")
    assert identify_release("git:HEAD:staged.csv") == 3
    assert identify_release("git:HEAD~4:staged.csv") == 0
    assert list(map(identify_release, list_earlier_versions("git:HEAD:staged.csv", 9))) == [0, 1, 2]


def test_versions_are_those_before_the_old_vintage():
    commit_releases(RELEASES[:5])
    commit_file("notes.txt", b"Not a release.")
    assert list(map(identify_release, list_earlier_versions(f"git:HEAD~2:{PATH}", 2))) == [1, 2]
    assert list(map(identify_release, list_earlier_versions(PATH, 2))) == [2, 3]
    RELEASES[5].write_csv(PATH)
    assert list(map(identify_release, list_earlier_versions(PATH, 2))) == [3, 4]


def test_a_merged_branch_is_one_version():
    commit_file(PATH, RELEASES[0])
    run_git("switch", "--create", "draft")
    commit_releases([BROKEN, RELEASES[1]])
    run_git("switch", "main")
    run_git("merge", "--no-ff", "--message", "Merge", "draft")
    commit_file(PATH, RELEASES[2])
    assert list(map(identify_release, list_earlier_versions(PATH, 9))) == [0, 1]


def test_history_commits_in_each_command(cli):
    commit_releases(RELEASES[:-1])
    scale_cells(RELEASES[-1], "cases", [3], 0.6).write_csv(PATH)
    assert cli("compare", PATH, "--against", "HEAD", *KEY).code == 0
    output = cli("compare", PATH, "--against", "HEAD", "--history-commits", 5, *KEY)
    assert (output.code, "history of 5 earlier steps" in output.out) == (1, True)
    assert "Learned from 4 steps" in cli("calibrate", PATH, "--history-commits", 4, *KEY).out
    steps = vintagecheck.backtest(PATH, "district", history_commits=20).steps
    assert [step.verdict for step in steps] == ["pass"] * 6 + ["fail"]


def test_an_unchanged_file_is_not_a_stale_release():
    commit_releases(RELEASES)
    assert vintagecheck.compare(PATH, key="district", against="HEAD", history_commits=7, fail_on="warning").passed


@pytest.mark.parametrize("has_commit", [False, True])
def test_a_new_file_passes_with_a_warning_unless_it_is_faulty(cli, has_commit):
    if has_commit:
        commit_file("notes.txt", b"Text.")
    RELEASES[0].write_csv("cases.csv")
    output = cli("compare", "cases.csv", "--against", "HEAD", "--history-commits", 3, *KEY)
    assert (output.code, "1 warning" in output.out, "is new since HEAD" in output.out) == (0, True, True)
    RELEASES[0].vstack(RELEASES[0].head(1)).write_csv("cases.csv")
    assert cli("compare", "cases.csv", "--against", "HEAD", *KEY).code == 1


def test_a_shallow_clone_is_refused_only_where_it_lacks_commits(cli, monkeypatch):
    commit_releases(RELEASES)
    run_git("clone", "--depth=3", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert cli("compare", PATH, "--against", "HEAD~1", "--history-commits", 1, *KEY).code == 0
    for arguments in (["--against", "HEAD~5"], ["--against", "HEAD~1", "--history-commits", 5]):
        output = cli("compare", PATH, *arguments, *KEY)
        assert (output.code, "git fetch --unshallow" in output.err) == (2, True)


def test_an_lfs_pointer_is_resolved_or_refused(cli):
    content = RELEASES[0].write_csv().encode()
    digest = hashlib.sha256(content).hexdigest()
    commit_file(
        PATH, f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n".encode()
    )
    commit_file(PATH, RELEASES[1])
    for arguments in (["--against", "HEAD~1"], ["--against", "HEAD", "--history-commits", 3]):
        output = cli("compare", PATH, *arguments, *KEY)
        assert (output.code, "git lfs fetch" in output.err) == (2, True)
    directory = Path(".git/lfs/objects", digest[:2], digest[2:4])
    directory.mkdir(parents=True)
    write_file(directory / digest, content)
    assert identify_release(f"git:HEAD~1:{PATH}") == 0


@pytest.mark.parametrize(
    ("settings", "arguments"),
    [
        ('old = "git:HEAD:cases.csv"', []),
        ('against = "HEAD"', []),
        ('old = "absent.csv"', ["--against", "HEAD"]),
        ('against = "absent"', [f"git:HEAD:{PATH}", PATH]),
    ],
)
def test_settings_name_a_revision(cli, settings, arguments):
    commit_file(PATH, RELEASES[0])
    BROKEN.write_csv(PATH)
    write_file("data/settings.toml", f'{settings}\nnew = "cases.csv"\nkey = "district"\n')
    assert cli("compare", "--config", "data/settings.toml", *arguments).code == 1


def test_the_hook_checks_each_file_with_its_settings(cli):
    entry = re.search(r"entry: vintagecheck (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    commit_file("a.csv", RELEASES[0])
    commit_file("b.csv", RELEASES[0].rename({"district": "id"}))
    write_file("vintagecheck.toml", 'key = "district"\noutput = "r.json"\n[comparisons.b]\nnew = "b.csv"\nkey = "id"\n')
    RELEASES[1].rename({"district": "id"}).write_csv("b.csv")
    assert cli(*shlex.split(entry), "a.csv", "b.csv").code == 0
    BROKEN.write_csv("a.csv")
    assert cli(*shlex.split(entry), "a.csv", "b.csv").code == 1
    assert not Path("r.json").exists()
