"""Text, date and key columns."""
