"""From a linked generator to blocks of people, each with all their rows."""
