"""Several comparisons with one result: the tables of a release, and the named comparisons of a settings file."""
