"""The commands that only print."""

from tests.support.files import DEMO


def test_explain_shows_the_cause_levels_and_worst_rows(cli):
    output = cli("explain", *DEMO[:2], "employed", *DEMO[2:])
    assert output.code == 0
    assert all(text in output.out for text in ("slipped digit", "PROVINCE", "1407"))
    assert "Worst rows" in cli("explain", *DEMO[:2], "POP", *DEMO[2:]).out
    assert "Did you mean 'INCOME'" in cli("explain", *DEMO[:2], "INCME", *DEMO[2:]).err


def test_checks_lists_default_thresholds(cli):
    assert "spearman-diff = 0.1" in cli("checks").out


def test_shell_completion(cli, monkeypatch):
    monkeypatch.setenv("_VINTAGECHECK_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "vintagecheck compare --fail")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert cli().out.strip() == "--fail-on"
