"""The parts of generating: from a generator's candidates to marked rows."""
