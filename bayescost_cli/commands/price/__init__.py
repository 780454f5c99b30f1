"""From a history of rows to a cost file with prices. Start reading at `price.py`."""
