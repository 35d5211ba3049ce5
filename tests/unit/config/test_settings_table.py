import pytest

from tests.support.files import write_file
from vintagecheck import InputError
from vintagecheck.config.settings_table import read_settings_table


def read_rows(content):
    return read_settings_table(write_file("limits.csv", content), "thresholds", ["variable", "mre"]).rows


@pytest.mark.parametrize("name", ["notes", "Note", "Comment", "reason"])
def test_notes_column_is_ignored(name):
    content = f'variable,mre,{name}\n,,General limits\na,0.1,"Noisy, see ticket 4"\n'
    assert read_rows(content) == [(3, {"variable": "a", "mre": "0.1"})]


def test_misspelled_setting_beside_notes_is_refused():
    with pytest.raises(InputError, match=r"unknown column 'mree'.*mre"):
        read_rows("variable,mree,notes\na,0.1,noisy\n")


def test_first_row_is_never_a_label_row():
    assert read_rows("variable,mre\n,high\na,0.1\nb,0.2\n")[0] == (2, {"mre": "high"})
