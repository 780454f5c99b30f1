"""The formula language: parsing it, and evaluating it on arrays."""
