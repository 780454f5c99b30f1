"""The subjects of a report, each with its own sums, figures, words and merging."""
