"""Bayes decision theory, as in the textbook. Arrays go in and out, with the rows along the last axis."""
