"""Measurements on the MUSE paper's six tables. Run `python -m benchmarks --help`."""
