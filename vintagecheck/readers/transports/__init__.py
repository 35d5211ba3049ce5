"""From a path or URL to the bytes of its files, whatever their format."""
