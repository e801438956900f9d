"""Users' files in: a reader for each format, and how a grid of cells becomes a table."""
