"""What cells mean, however they are spelled, and how to spell them again."""
