"""The `piled_up` check: rows that jumped to one value. Each module tests one explanation of such a pile."""
