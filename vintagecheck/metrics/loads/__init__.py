"""Aggregates and cell differences for `reconcile`, `snapshot` and `trend`."""
