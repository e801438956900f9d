"""Candidates from a generator, and the chosen ones made whole."""
