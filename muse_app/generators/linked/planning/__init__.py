"""From the tables that were read, and the user's corrections, to a plan for each table that is learnt."""
