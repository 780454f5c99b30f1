"""The ways of giving each row an action."""
