"""Putting the mark in, by choosing among candidates. No cell is ever edited."""
