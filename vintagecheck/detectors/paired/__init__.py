"""Defects in paired numeric cells, whose expectation is their old value."""
