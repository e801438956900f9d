"""What keeps real records out of a model and its output."""
