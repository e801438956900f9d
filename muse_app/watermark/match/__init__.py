"""Finding a profile's columns in a suspect table, never with the key."""
