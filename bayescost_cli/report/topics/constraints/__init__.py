"""The constraints: what is used of each bound, what more would be worth, and what they cost."""
