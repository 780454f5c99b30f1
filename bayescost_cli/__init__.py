"""Minimum-cost decisions and risk reports from class probabilities and a cost matrix."""

__version__ = "0.3.0"
