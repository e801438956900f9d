"""All that is frozen in the mark, and nothing else. Marked tables depend on every bit: add, but never change."""
