"""Checks: declarations with a function from measurements to findings."""
