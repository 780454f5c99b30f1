"""Fitting the models. Only this package imports scikit-learn and scipy."""
