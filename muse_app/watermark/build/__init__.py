"""Making a profile from unmarked rows, without the key. This may change freely: a profile stores its results."""
