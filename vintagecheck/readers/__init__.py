"""Every kind of input, read into one kind of table."""
