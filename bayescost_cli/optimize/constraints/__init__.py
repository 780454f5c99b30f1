"""The decisions of least total expected cost under linear constraints. Start reading at `solving.py`."""
