"""Scores with their classes, from a column for each class or from one cell for all."""
