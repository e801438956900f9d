"""Identifiers and people that are made up, and not learnt."""
