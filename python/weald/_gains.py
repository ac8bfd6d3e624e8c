"""How well each column would split a table."""
