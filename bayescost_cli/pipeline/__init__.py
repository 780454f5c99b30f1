"""Binds costs, header and model, and runs a job over the blocks of its input."""
