"""The cost file as a query."""
