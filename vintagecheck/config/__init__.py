"""The settings files: thresholds, hierarchy and project options."""
