"""Challengers: other scores for the same rows, decided under the same costs, limits and constraints."""
