"""`init`: what can be told of a table before there is a cost file."""
