"""The error of the API reader's inner modules."""


class ApiError(Exception):
    """An API cannot be read completely. The message is a predicate, which `read_api` prefixes with the redacted URL."""
