"""Widgets that know nothing of the tabs."""
