"""What the decisions cost, beside the other ways to decide."""
