import pytest

from vintagecheck.model.redaction import redact_setting, redact_source_secrets, redact_url
from vintagecheck.model.redactor import build_redactor
from vintagecheck.model.secret_names import is_secret_name


@pytest.mark.parametrize(
    "name", ["DB_PASS", "OPENAI_KEY", "PGPASS", "dbPassword", "apiKey", "AWS_SECRET_ACCESS_KEY", "auth", "JSESSIONID"]
)
def test_secret_names(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name", ["primary_key", "partitionKey", "key_columns", "bypass", "pass_rate", "passengers", "author", "monkey"]
)
def test_ordinary_names(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://host/rows#access_token=abc", "https://host/rows"),
        ("https://host/rows;jsessionid=abc?page=1", "https://host/rows"),
        ("https://host/rows?token=ab#cd", "https://host/rows"),
        ("postgresql://user:a#b&c@host/db#orders", "postgresql://host/db#orders"),
        ("postgresql://host/db?password=a#b#orders", "postgresql://host/db#orders"),
        ("postgresql://host/db?password=a@b", "postgresql://..."),
        ("sqlite:///a@b.db?key=abc#orders", "sqlite:///a@b.db#orders"),
        ("s3://bucket/year=2024/part.parquet", "s3://bucket/year=2024/part.parquet"),
        ("book.xlsx#a=b", "book.xlsx#a=b"),
    ],
)
def test_redact_url(url, expected):
    assert redact_url(url) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("host=db password=ab&cd", "host=db password=***"),
        ("Server=db;Pwd=ab#cd;", "Server=db;Pwd=***"),
        ('{"api_key": "abc"}', '{"api_key": ***'),
        ("Bearer abc", "Bearer ***"),
        ("postgresql://host/db?password=ab#cd", "postgresql://host/db"),
        ("postgresql://user:two words@host/db", "postgresql://host/db"),
        ("primary_key=id bypass=true", "primary_key=id bypass=true"),
        ("basic model", "basic model"),
    ],
)
def test_redact_setting(value, expected):
    assert redact_setting("connection", value) == expected


def test_library_message_loses_each_part_of_a_password():
    message = redact_source_secrets('invalid option "tail"', "postgresql://host/db?password=head&tail")
    assert message == 'invalid option "***"'


def test_ordinary_word_is_masked_only_as_a_password():
    redactor = build_redactor(["postgresql://user:winter@host/db"])
    assert redactor.redact_data("winter, in user:winter@host") == "winter, in user:***@host"
