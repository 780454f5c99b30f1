"""The cheapest decisions that keep limits and constraints, and the prices that keep them row by row."""
