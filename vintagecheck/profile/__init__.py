"""What is normal for a table, learned from its old vintage alone."""
