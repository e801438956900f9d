"""The quality report on screen."""
