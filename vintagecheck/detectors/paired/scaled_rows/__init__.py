"""The `scaled_rows` check."""
