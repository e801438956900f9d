"""Reports drawn as PDF, and the drawings that they share with the window."""
