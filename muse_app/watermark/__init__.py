"""The mark and its test. Knows nothing of files, keychains or generators."""
