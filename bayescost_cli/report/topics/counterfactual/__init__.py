"""What other decisions would have cost, from a log in which chance had a part in each action."""
