"""Tables in text: CSV, JSON, web pages, SQL dumps and printed columns."""
