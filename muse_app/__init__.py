"""MUSE: synthetic tables that carry an invisible mark."""
