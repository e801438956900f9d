"""Checking suspect files, and the result."""
