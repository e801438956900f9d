"""What holds in the real table, and whether it holds in the synthetic one: what a recipient's software would check."""
