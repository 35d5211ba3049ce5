"""Added rows and added period columns."""
