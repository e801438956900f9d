"""How good and how private a synthetic table is, and the edits that a file may suffer."""
