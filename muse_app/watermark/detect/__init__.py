"""The tests, the verdict, and the data for plots."""
