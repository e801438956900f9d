"""Users' files in and out, and what their cells mean."""
