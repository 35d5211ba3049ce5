"""Column matching, keys, the row index and reshaping."""
