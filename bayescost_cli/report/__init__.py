"""The risk report: tally, then summary, then one renderer per format."""
