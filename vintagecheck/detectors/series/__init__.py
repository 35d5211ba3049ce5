"""Detectors that need time: added periods, and paired values within their series."""
