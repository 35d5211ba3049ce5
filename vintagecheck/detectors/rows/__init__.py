"""Whole rows: lost, added, or damaged across variables."""
