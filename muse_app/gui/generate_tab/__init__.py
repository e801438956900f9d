"""The Generate tab: make a marked table."""
