"""Forecasts of an outcome that is a number: from columns, or from a model."""
