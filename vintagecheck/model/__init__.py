"""The plain data that every stage shares."""
