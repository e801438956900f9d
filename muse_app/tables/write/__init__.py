"""Tables out, a batch of rows at a time."""
