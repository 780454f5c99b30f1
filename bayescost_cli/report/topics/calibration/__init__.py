"""Whether the scores can be trusted."""
