"""The steps of the quality report."""
