"""`fit` and `calibrate`: from a labelled table to a model."""
