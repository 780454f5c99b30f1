"""The cost file and its formulas."""
