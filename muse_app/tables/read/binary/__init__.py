"""Tables in workbooks, databases and documents."""
