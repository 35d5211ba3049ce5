"""The `misaligned` check: the same values on the wrong rows. Each module tests one way in which that happens."""
