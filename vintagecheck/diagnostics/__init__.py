"""Grouping findings by root cause, and ranking them."""
