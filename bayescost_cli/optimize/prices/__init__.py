"""Prices at which rows that are each decided alone still keep a bound."""
