"""What a report says, with no Qt."""
