"""One search for each way in which a column can follow from others."""
