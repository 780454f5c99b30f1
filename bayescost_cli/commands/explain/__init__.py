"""The cost file in words."""
