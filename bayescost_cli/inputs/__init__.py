"""From a batch's cells to arrays: one reader for each thing that a job wants of a row."""
