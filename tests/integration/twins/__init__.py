"""Two databases that differ only in hidden data, and queries that try to tell them apart."""
