"""Which results share a table, and the overview of all tables."""
