"""Relations between columns: finding them, and keeping them in every row."""
