"""Reading JSON reports back, and adding them up."""
