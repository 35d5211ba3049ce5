"""Detectors that hold a step to the earlier ones. Without enough history, they report nothing."""
