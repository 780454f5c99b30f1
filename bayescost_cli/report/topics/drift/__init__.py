"""Drift: how far the scores, decisions and features lie from those of earlier rows. It needs no labels."""
