"""What synthetic rows give away about real people."""
