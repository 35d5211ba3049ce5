"""Relations that the old vintage satisfies in every row, held on paired and added rows."""
