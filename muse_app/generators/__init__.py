"""Table generators and the model file."""
