"""What a cell's text means, and how a value is written: numbers, times and vectors."""
