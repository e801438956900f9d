"""The default generator."""
