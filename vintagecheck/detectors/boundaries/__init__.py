"""Lost and added rows that are the same data under new keys: renumbered, merged or split."""
