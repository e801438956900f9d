"""The marks that the paper compares its own with."""
