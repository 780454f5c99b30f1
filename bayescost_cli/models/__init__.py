"""Estimators of posteriors, and the model file."""
