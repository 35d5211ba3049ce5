"""Measurements of two samples whose rows do not pair."""
