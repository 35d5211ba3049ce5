"""Pure functions on arrays. They know no tables and no thresholds."""
