"""Limits on how many rows may get each action. Start reading at `assignment.py`."""
