"""The reshape stage: lazy views of a table, which later stages read like any other table."""
