"""A module for each command: `add_arguments(parser)` gives its grammar, and `run(options)` or an action does it."""
