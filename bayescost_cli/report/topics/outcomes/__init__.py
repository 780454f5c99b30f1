"""Which classes got which actions, and at what cost."""
