"""From a user's table to what a network learns: the plan, and the table as codes."""
