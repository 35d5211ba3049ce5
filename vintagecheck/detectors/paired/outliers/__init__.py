"""The `outlier` check."""
