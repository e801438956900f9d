"""People and linked tables: split into tables of one row a thing, learn each given the others, and join again."""
